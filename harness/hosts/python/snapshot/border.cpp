#include "harness/hosts/python/snapshot/border.hpp"

#include <deque>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "harness/hosts/python/snapshot/allocator.hpp"
#include "harness/hosts/python/snapshot/call_watch.hpp"
#include "harness/hosts/python/snapshot/entry_points.hpp"
#include "harness/hosts/python/snapshot/native_counts.hpp"
#include "harness/meters/snapshot/detour.hpp"
#include "harness/meters/snapshot/memory_map.hpp"
#include "harness/meters/snapshot/origins.hpp"
#include "harness/model/text.hpp"

namespace lifetime::snapshot {
namespace {

using EntryPoint = Address (*)(Address, Address, Address, Address, Address);

struct WrappedCode {
  Address original = 0;
  bool is_detoured = false;
  Signature signature;
  NativeFunction* function = nullptr;
  std::unordered_map<Address, NativeFunction*> selected;
};

struct Library {
  Range module;
  Range globals;
};

struct Border {
  std::deque<NativeFunction> functions;
  std::unordered_map<Address, WrappedCode> wrapped;
  std::vector<std::uint32_t> called;
  std::vector<std::string> unwrapped;
  std::vector<Library> libraries;
};

constinit bool watches_counts = false;

/// Makes a call the thread's innermost.
class Crossing {
 public:
  Crossing(const NativeFunction& function, Address frame, Address dying, std::uint32_t given_list)
      : call_(std::exchange(this_thread.call, function.number)),
        module_(std::exchange(this_thread.call_module, function.module)),
        frame_(std::exchange(this_thread.call_frame, frame)),
        dying_(std::exchange(this_thread.dying, dying)),
        given_list_(std::exchange(this_thread.given_list, given_list)),
        depth_(this_thread.call_depth++) {}
  Crossing(const Crossing&) = delete;
  Crossing& operator=(const Crossing&) = delete;

  // It restores, and does not count down: greenlets leave calls in any order.
  ~Crossing() {
    this_thread.call = call_;
    this_thread.call_module = module_;
    this_thread.call_frame = frame_;
    this_thread.dying = dying_;
    this_thread.given_list = given_list_;
    this_thread.call_depth = depth_;
  }

 private:
  std::uint32_t call_;
  Range module_;
  Address frame_;
  Address dying_;
  std::uint32_t given_list_;
  int depth_;
};

/// A walk up the stack ends where it comes to this frame, whose size is not known to it.
[[gnu::noinline]] Address call_original_code(const WrappedCode& code,
                                             const NativeFunction& function, const Arguments& given,
                                             std::uint32_t given_list = 0) {
  Address stack_pointer = 0;
  asm volatile("mov %%rsp, %0" : "=r"(stack_pointer));
  const Crossing crossing(function, stack_pointer,
                          code.signature.is_dealloc && watches_counts ? given[0] : 0, given_list);
  return std::bit_cast<EntryPoint>(code.original)(given[0], given[1], given[2], given[3], given[4]);
}

NativeFunction& count_call(const WrappedCode& code, const Arguments& given, Period period) {
  const std::scoped_lock locked(records_lock);
  const auto selected = code.selected.find(given[code.signature.selector]);
  NativeFunction& function = selected == code.selected.end() ? *code.function : *selected->second;
  if (std::exchange(function.last_period, period) != period) {
    function.calls_in_period = 0;
    if (period != nobodys) lasting<Border>().called.push_back(function.number);
  }
  ++function.calls_in_period;
  return function;
}

[[gnu::noinline]] Address cross_observed(Address first, Address second, Address third,
                                         Address fourth, Address fifth, const WrappedCode& code) {
  const Arguments given{first, second, third, fourth, fifth};
  const NativeFunction& function = count_call(code, given, period_here());
  const bool is_watched = watches_counts && function.calls_in_period <= most_watched_calls;
  std::optional<NativeCountWatch> native_watch;
  if (follows_all_code && is_watched &&
      (code.signature.is_dealloc || (code.signature.objects & 1U) != 0))
    native_watch.emplace(function, first, code.signature.is_dealloc);
  if (code.signature.is_dealloc && is_watched) {
    const DeallocWatch watch(function, first);
    call_original_code(code, function, given);
    watch.finish();
    if (native_watch) native_watch->finish();
    return 0;
  }
  const auto is_from_python = [frame = address_of(__builtin_dwarf_cfa())] {
    return this_thread.call_depth == 0 ||
           origin_numbered(origin_above(frame, 1)).is_through_callback;
  };
  CallObserver* const observer =
      call_observer && period_here() != nobodys && is_from_python() ? call_observer : nullptr;
  const NativeCall call{function, code.signature, given, &code};
  if (observer && observer->before(call)) return 0;
  std::optional<CallWatch> watch;
  if (is_watched && period_here() != nobodys) {
    drain_free_lists();
    watch.emplace(function, code.signature, given);
  }
  const Address result = call_original_code(code, function, given, watch ? watch->given_list() : 0);
  if (watch) watch->finish(code.signature.returns_object ? result : 0);
  if (native_watch) native_watch->finish();
  if (code.signature.returns_object && result != 0 &&
      function.calls_in_period <= most_watched_calls)
    wrap_what_is_new_in(result);
  if (observer && observer == call_observer)
    observer->after(call, code.signature.returns_object ? result : 0);
  return result;
}

/// No entry point has more than five arguments, and none is a floating-point number.
Address cross(Address first, Address second, Address third, Address fourth, Address fifth,
              const WrappedCode& code) {
  // A long chain of deallocations must not run out of stack for our frames.
  constexpr int deepest_observed = 16;
  const bool is_internal = code.signature.is_dispatcher && this_thread.call != 0 &&
                           this_thread.call_module.holds(address_of(__builtin_return_address(0)));
  if (is_observing && !is_internal && this_thread.excused == 0 &&
      this_thread.call_depth < deepest_observed)
    return cross_observed(first, second, third, fourth, fifth, code);
  return std::bit_cast<EntryPoint>(code.original)(first, second, third, fourth, fifth);
}

Library library_around(Address code) {
  std::unique_lock locked(records_lock);
  std::vector<Library>& known = lasting<Border>().libraries;
  for (const Library& library : known) {
    if (library.module.holds(code)) return library;
  }
  // The loader has a lock of its own, and allocates under it.
  locked.unlock();
  const Library library{module_around(code), globals_around(code)};
  locked.lock();
  return library.module.holds(code) ? known.emplace_back(library) : library;
}

/// A linker may fold functions of different kinds into one.
void keep_what_is_common(Signature& known, const Signature& other) {
  known.is_ordinary = known.is_ordinary && other.is_ordinary &&
                      std::tie(known.has_tuple, known.vector, known.returns_object) ==
                          std::tie(other.has_tuple, other.vector, other.returns_object);
  known.chosen &= other.chosen;
  known.is_symmetric = (known.is_symmetric || other.is_symmetric) && known.objects == other.objects;
  known.may_end = known.may_end || other.may_end;
  known.objects &= other.objects;
  known.returns_object = known.returns_object && other.returns_object;
  known.is_dealloc = known.is_dealloc && other.is_dealloc;
  if (known.vector != other.vector) known.vector = 0;
  known.has_keywords = known.has_keywords && other.has_keywords;
}

}  // namespace

Address NativeCall::make(const Arguments& arguments) const {
  return cross(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
               *static_cast<const WrappedCode*>(wrapped));
}

const NativeFunction& function_numbered(std::uint32_t number) {
  return lasting<Border>().functions.at(number - 1);
}

void wrap(Address& pointer, const Signature& signature, const std::string& name,
          Address selected_by, bool owes_type) {
  const Address code = pointer;
  auto& border = lasting<Border>();
  const Library library = library_around(code);
  std::unique_lock locked(records_lock);
  const auto add_function = [&] {
    const auto number = static_cast<std::uint32_t>(border.functions.size() + 1);
    return &border.functions.emplace_back(NativeFunction{.number = number,
                                                         .name = name,
                                                         .code = code,
                                                         .module = library.module,
                                                         .globals = library.globals});
  };
  const auto [place, is_new] =
      border.wrapped.try_emplace(code, WrappedCode{.signature = signature});
  WrappedCode& wrapped = place->second;
  keep_what_is_common(wrapped.signature, signature);
  if (is_new) wrapped.function = add_function();
  wrapped.function->owes_type = wrapped.function->owes_type || owes_type;
  if (selected_by != 0 && signature.selector == wrapped.signature.selector &&
      !wrapped.selected.contains(selected_by)) {
    wrapped.selected[selected_by] = add_function();
    // A call that selects none of several is not one of the first.
    if (wrapped.selected.size() == 2)
      wrapped.function->name = "a function of " + module_name_at(code);
  }
  locked.unlock();
  if (is_new) {
    // The interpreter jumps to a deallocator, so the call seems to come from the extension. It
    // does call others itself, and so its callers count on no register.
    const bool takes_all =
        signature.is_dealloc || signature.is_dispatcher || !is_checked_code(code);
    wrapped.is_detoured = detour(code, takes_all ? Range{} : library.module, address_of(cross),
                                 address_of(&wrapped), wrapped.original);
  }
  if (wrapped.is_detoured) return;
  wrapped.original = code;
  // A deallocator is the likeliest to be known by its address.
  if (signature.is_dealloc || !divert_pointer(pointer, address_of(cross), address_of(&wrapped)))
    add_once(border.unwrapped, name);
}

void forget_suspects() {
  for (NativeFunction& function : lasting<Border>().functions) function.suspect = 0;
}

void watch_counts_at_border() { watches_counts = true; }

void stop_watching_counts_at_border() { watches_counts = false; }

std::vector<std::string> ordinary_functions() {
  const std::scoped_lock locked(records_lock);
  const auto package_in = [](const std::string& name) {
    const std::size_t start = std::min(name.find_first_not_of('_'), name.size());
    return name.substr(start, name.find('.') - start);
  };
  std::vector<std::string> names;
  for (const auto& [code, wrapped] : lasting<Border>().wrapped) {
    if (!wrapped.signature.is_ordinary || !is_checked_code(code)) continue;
    const Strings module = split(module_name_at(code), '.');
    const auto add = [&](const std::string& name) {
      // The rest belong to the binding tool.
      if (package_in(name) == package_in(module.front()) ||
          package_in(name) == package_in(module.back()) || name.starts_with("builtins."))
        names.push_back(name);
    };
    if (wrapped.selected.empty()) add(wrapped.function->name);
    for (const auto& [selector, function] : wrapped.selected) add(function->name);
  }
  return names;
}

std::vector<std::uint32_t> take_called_functions() {
  const std::scoped_lock locked(records_lock);
  return std::exchange(lasting<Border>().called, {});
}

std::vector<std::string> unwrapped_functions() {
  return std::exchange(lasting<Border>().unwrapped, {});
}

}  // namespace lifetime::snapshot
