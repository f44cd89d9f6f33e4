#include "harness/run/executor/symbols.hpp"

#include <cxxabi.h>

#include <array>
#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "harness/model/source_files.hpp"
#include "harness/run/executor/rust_names.hpp"

namespace lifetime {
namespace {

/// Parameters and template arguments can fill a screen.
std::string without_parameters(std::string_view full) {
  std::string name;
  int depth = 0;
  for (const char letter : full) {
    // The parentheses of an anonymous namespace leave its colons behind.
    if (depth == 0 && letter == ':' && (name.empty() || name.ends_with("::"))) continue;
    const bool is_operator = depth == 0 && name.ends_with("operator");
    if ((letter == '<' || letter == '(') && !is_operator) ++depth;
    if (depth == 0) name += letter;
    if ((letter == '>' || letter == ')') && depth > 0) --depth;
  }
  return name;
}

std::string readable(const std::string& mangled) {
  if (mangled.starts_with("_R")) return v0_rust_name(mangled);
  const std::unique_ptr<char, decltype(&std::free)> full(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), &std::free);
  if (!full || !mangled.starts_with("_Z")) return mangled;
  const std::string name = legacy_rust_name(full.get());
  return name.empty() ? without_parameters(full.get()) : name;
}

/// "f(int) (in /lib/x.so)" or "f(int) (x.cpp:3)", in the form that other frames have.
std::string valgrind_frame(const std::string& frame) {
  const std::size_t open = frame.rfind(" (");
  if (open == std::string::npos) return frame;
  const std::size_t slash = frame.rfind('/');
  return text("{} ({}", without_parameters(frame.substr(0, open)),
              frame.substr(slash != std::string::npos && slash > open ? slash + 1 : open + 2));
}

bool is_in_any(const std::string& frame, std::initializer_list<std::string_view> places) {
  return std::ranges::any_of(places,
                             [&](auto& place) { return frame.find(place) != std::string::npos; });
}

/// The heap counter or a tool, standing in for a function of libc's.
bool is_interposed(const std::string& frame) {
  return is_in_any(frame, {"/liblifetime_check_heap", "/proc/self/fd/", "/vgpreload_",
                           "(vg_replace_malloc", "/libasan.so", "/libtsan.so", "/libclang_rt."});
}

bool is_harness(const std::string& frame) { return is_in_any(frame, {"/liblifetime_check_"}); }

/// "f (x.so, x.cpp:3)"
std::string shown_frame(const std::string& frame, const Place& place) {
  if (frame.starts_with(named_frame_mark)) return valgrind_frame(frame.substr(1));
  const std::size_t plus = frame.rfind('+');
  const std::string library = split(frame.substr(0, plus), '/').back();
  if (place.symbol.empty()) return text("{}+0x{}", library, frame.substr(plus + 1));
  const std::string line = split(place.line, '/').back();
  return text("{} ({}{}{})", readable(place.symbol), library, line.empty() ? "" : ", ", line);
}

Strings frames_of_the_target(const Strings& frames) {
  Strings kept;
  for (const std::string& frame : frames) {
    if (is_interposed(frame) || is_in_any(frame, {"/lifetime_check/_"})) continue;
    if (is_harness(frame) && !kept.empty()) break;
    if (!is_harness(frame)) kept.push_back(frame);
  }
  return kept;
}

bool is_of_rusts_library(std::string_view name) {
  if (name.starts_with('<')) name.remove_prefix(1);
  return std::ranges::any_of(std::array{"alloc::", "core::", "std::", "pyo3::", "__rust", "__rdl_"},
                             [&](const char* start) { return name.starts_with(start); });
}

/// In the C or C++ runtime, or in a header of somebody else's.
bool is_runtime(const std::string& frame, const Place& place) {
  return is_in_any(frame, {"/libc.so", "/libstdc++.so", "/libc++", "/libgcc_s.so", "/ld-linux",
                           "/libffi", "/lib-dynload/", "/bin/python3", "/libpython3"}) ||
         is_others_source(place);
}

std::string package_of(const std::string& frame) {
  constexpr std::string_view mark = "-packages/";
  const std::size_t place = frame.find(mark);
  return place == std::string::npos ? "" : split(frame.substr(place + mark.size()), '/').front();
}

/// FILE:LINE, or nothing.
std::string source_of(const std::string& frame, const Place& place) {
  if (!frame.starts_with(named_frame_mark)) return place.line;
  const std::size_t open = frame.find(" (/");
  return open == std::string::npos ? "" : frame.substr(open + 2, frame.size() - open - 3);
}

/// The first frame outside the runtime and the installed packages. Where that is a line of Python
/// that has called native code, the library that it called may be the user's too.
void locate_user(Stack& stack, std::map<std::string, Place>& places) {
  const Strings& frames = stack.frames;
  const auto library_of = [](const std::string& frame) {
    return frame.substr(0, frame.rfind('+'));
  };
  const auto add = [&](const std::string* frame) {
    if (!frame) return;
    stack.location +=
        (stack.location.empty() ? "" : ", called by ") + shown_frame(*frame, places[*frame]);
    if (stack.source.empty()) stack.source = source_of(*frame, places[*frame]);
  };
  // Where all is installed, the package of the outermost frame is the user's.
  const std::string package = frames.empty() ? "" : package_of(frames.back());
  const std::string* first = nullptr;
  const std::string* called = nullptr;
  for (const std::string& frame : frames) {
    if (is_runtime(frame, places[frame])) continue;
    if (!first && package_of(frame) == package) first = &frame;
    const bool is_named = frame.starts_with(named_frame_mark);
    if (!is_in_any(frame, {"-packages/", "/lib/python3", "(frozen "})) {
      if (is_named) add(called);
      return add(&frame);
    }
    if (is_named) {
      called = nullptr;
    } else if (!called || library_of(*called) != library_of(frame)) {
      called = &frame;
    }
  }
  add(first);
}

}  // namespace

bool is_others_source(const Place& place) {
  return is_in_any(place.line, {"/include/c++/", "/usr/include/", "/include/python3", "-packages/",
                                "/include/pybind11/", "/include/nanobind/", "/nanobind/src/",
                                "/rustc/", "/.cargo/registry/", "<stringsource>"}) ||
         place.symbol.starts_with("__Pyx_") ||
         (place.line.empty() && is_of_rusts_library(readable(place.symbol)));
}

void name_stacks(const std::vector<Stack*>& stacks, const Locator& locate) {
  std::set<std::string> distinct;
  for (Stack* stack : stacks) {
    stack->frames = frames_of_the_target(stack->frames);
    for (const std::string& frame : stack->frames) {
      if (!frame.starts_with(named_frame_mark)) distinct.insert(frame);
    }
  }
  const Strings asked(distinct.begin(), distinct.end());
  const std::vector<Place> places = locate && !asked.empty() ? locate(asked) : std::vector<Place>{};
  std::map<std::string, Place> known;
  for (std::size_t i = 0; i < std::min(asked.size(), places.size()); ++i)
    known[asked[i]] = places[i];
  std::map<std::string, std::string> lines;
  for (Stack* stack : stacks) {
    locate_user(*stack, known);
    const auto [line, is_new] = lines.try_emplace(stack->source);
    if (is_new) line->second = text_at(stack->source);
    stack->text = line->second;
    constexpr std::size_t most_frames = 16;
    stack->frames.resize(std::min(stack->frames.size(), most_frames));
    for (const std::string& frame : std::exchange(stack->frames, {})) {
      const Place& place = known[frame];
      stack->frames.push_back(shown_frame(frame, place));
      if (!place.host.empty() && place.host != place.symbol)
        stack->frames.push_back(shown_frame(frame, {place.host}));
    }
  }
}

void name_frames(std::vector<CaseEvidence>& cases, const Locator& locate) {
  std::vector<Violation*> violations;
  const auto gather = [&](Trial& trial) {
    for (Violation& violation : trial.result.violations) violations.push_back(&violation);
  };
  for (CaseEvidence& evidence : cases) {
    gather(evidence.first);
    for (Violation& violation : evidence.deep) violations.push_back(&violation);
    for (Rerun& rerun : evidence.reruns) gather(rerun.trial);
  }
  std::vector<Stack*> stacks;
  for (Violation* violation : violations) {
    for (Stack& stack : violation->stacks) stacks.push_back(&stack);
  }
  name_stacks(stacks, locate);
  for (Violation* violation : violations)
    std::erase_if(violation->stacks, [](const Stack& stack) { return stack.frames.empty(); });
}

}  // namespace lifetime
