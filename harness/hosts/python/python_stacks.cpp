// Asking the interpreter for a frame allocates, so inside malloc it is too late. A profile function
// keeps the frames as they are entered.

#include "harness/hosts/python/python_stacks.hpp"

#include <pthread.h>
#include <unwind.h>

#include <bit>
#include <map>

#include "harness/hosts/python/object.hpp"
#include "harness/meters/leak_site.hpp"
#include "harness/meters/loaded_module.hpp"
#include "harness/model/observation.hpp"

namespace lifetime::python {
namespace {

constexpr std::size_t deepest_stack = 32;
/// A Python frame is this bit, the number of its function, and its line.
constexpr std::uintptr_t python_bit = std::uintptr_t{1} << 63U;
constexpr unsigned line_bits = 24;
constexpr std::uintptr_t line_mask = (std::uintptr_t{1} << line_bits) - 1;

struct NativeFrame {
  std::uintptr_t code;
  /// Its place on the stack, which grows downward.
  std::uintptr_t place;
};

struct PythonFrame {
  Object frame;
  std::uintptr_t function;
  /// The place of the nearest native frame that has called it; all others are below.
  std::uintptr_t called_from;
};

LoadedModule module_with(const void* code) {
  const std::vector<LoadedModule> modules = loaded_modules();
  return *std::ranges::find_if(modules, [&](const auto& module) { return module.holds(code); });
}

std::string text_of(const Object& code, const char* attribute) {
  const Object value(PyObject_GetAttrString(code.get(), attribute));
  const char* words = value ? PyUnicode_AsUTF8AndSize(value.get(), nullptr) : nullptr;
  if (!words) PyErr_Clear();
  std::string line = words ? words : "?";
  std::erase_if(line, [](char letter) { return letter == '<' || letter == '>' || letter == '\n'; });
  return line;
}

class PythonStacks : public StackSource {
 public:
  void follow(const Work& work) override {
    thread_ = pthread_self();
    top_ = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    follower = this;
    PyEval_SetProfile(on_event, nullptr);
    work();
    PyEval_SetProfile(nullptr, nullptr);
    entered_.clear();
    codes_.clear();
  }

  Frames capture() override {
    constexpr int most_steps = 200;
    const bool is_followed = pthread_equal(pthread_self(), thread_) != 0;
    auto next = is_followed ? entered_.rbegin() : entered_.rend();
    Frames frames;
    const auto add_python_below = [&](std::uintptr_t place) {
      for (; next != entered_.rend() && next->called_from <= place; ++next) {
        if (frames.size() >= deepest_stack) return;
        const auto line = static_cast<std::uintptr_t>(PyFrame_GetLineNumber(next->frame.get()));
        frames.push_back(python_bit | next->function << line_bits | (line & line_mask));
      }
    };
    visit_native(most_steps, is_followed, [&](NativeFrame native) {
      if (is_followed) add_python_below(native.place);
      frames.push_back(native.code);
      return frames.size() < deepest_stack;
    });
    if (is_followed) add_python_below(UINTPTR_MAX);
    return frames;
  }

  std::string lines_of(const Frames& frames) override {
    std::string lines;
    for (const std::uintptr_t frame : frames) {
      lines += (frame & python_bit) == 0
                   ? StackSource::lines_of({frame})
                   : text("{}{}:{})\n", named_frame_mark,
                          functions_.at((frame & ~python_bit) >> line_bits), frame & line_mask);
    }
    return lines;
  }

 private:
  static inline PythonStacks* follower = nullptr;

  static int on_event(PyObject*, PyObject* frame, int event, PyObject*) {
    constexpr int call = 0;
    constexpr int leave = 3;
    std::vector<PythonFrame>& entered = follower->entered_;
    if (event == call) follower->enter(frame);
    if (event == leave && !entered.empty() && entered.back().frame.get() == frame)
      entered.pop_back();
    return 0;
  }

  void enter(PyObject* frame) {
    // A callback's native caller is only a few of the interpreter's frames away.
    constexpr int most_steps = 24;
    const Untracked own_work;
    std::uintptr_t called_from = entered_.empty() ? UINTPTR_MAX : entered_.back().called_from;
    visit_native(most_steps, true, [&](NativeFrame native) {
      called_from = native.place;
      return false;
    });
    entered_.push_back({Object::borrow(frame), function_of(frame), called_from});
  }

  std::uintptr_t function_of(PyObject* frame) {
    const Object code(PyFrame_GetCode(frame));
    const auto [known, is_new] = codes_.try_emplace(code.get(), code, 0);
    if (!is_new) return known->second.second;
    const std::string name = text("{} ({}", text_of(code, "co_name"), text_of(code, "co_filename"));
    const auto [numbered, is_first] = numbers_.try_emplace(name, functions_.size());
    if (is_first) functions_.push_back(name);
    return known->second.second = numbered->second;
  }

  /// Visits the frames that are neither the interpreter's nor the engine's, until told to stop.
  void visit_native(int steps, bool is_followed, const std::function<bool(NativeFrame)>& visit) {
    auto step = [&](_Unwind_Context* context) {
      // A return address can already belong to the next function.
      const NativeFrame native{_Unwind_GetIP(context) - 1, _Unwind_GetCFA(context)};
      if (--steps < 0 || native.code == UINTPTR_MAX || (is_followed && native.place >= top_))
        return false;
      const auto* code = std::bit_cast<const void*>(native.code);
      return interpreter_.holds(code) || engine_.holds(code) || visit(native);
    };
    _Unwind_Backtrace(
        [](_Unwind_Context* context, void* argument) {
          return (*static_cast<decltype(step)*>(argument))(context) ? _URC_NO_REASON
                                                                    : _URC_END_OF_STACK;
        },
        &step);
  }

  LoadedModule interpreter_ = module_with(reinterpret_cast<const void*>(PyFrame_GetCode));
  LoadedModule engine_ = module_with(reinterpret_cast<const void*>(text_of));
  pthread_t thread_{};
  std::uintptr_t top_ = 0;
  std::vector<PythonFrame> entered_;
  /// Each is kept alive, so that its address stays its own.
  std::map<PyObject*, std::pair<Object, std::uintptr_t>> codes_;
  /// "NAME (FILE", by number.
  Strings functions_;
  std::map<std::string, std::uintptr_t> numbers_;
};

}  // namespace

std::unique_ptr<StackSource> python_stacks() { return std::make_unique<PythonStacks>(); }

}  // namespace lifetime::python
