#pragma once

#include "harness/model/names.hpp"

namespace lifetime {

/// What a worker runs under.
enum class Tool : std::uint8_t { none, asan, tsan, valgrind };

inline const Strings& names_of(Tool) {
  static const Strings names{"none", "asan", "tsan", "valgrind"};
  return names;
}

inline const char* title_of(Tool tool) {
  return tool == Tool::asan   ? "AddressSanitizer"
         : tool == Tool::tsan ? "ThreadSanitizer"
                              : "Valgrind";
}

/// Time-outs are multiplied by it, and loops divided.
inline int slowdown_of(Tool tool) {
  return tool == Tool::valgrind ? 20 : tool == Tool::tsan ? 10 : tool == Tool::asan ? 5 : 1;
}

/// The symbol that code built with the sanitizer refers to.
inline std::string_view mark_of(Tool tool) {
  return tool == Tool::asan ? "__asan_init" : "__tsan_init";
}

/// The environment variable that names a worker's tool.
inline constexpr const char* tool_variable = "LIFETIME_CHECK_UNDER";

/// Set if a sanitizer has been given suppressions.
inline constexpr const char* suppressions_variable = "LIFETIME_CHECK_SUPPRESSIONS";
/// The tool writes its reports here. Between them the worker writes lines of the form
/// "PREFIX JOB STEP PHASE", which say what the reports after them belong to.
inline constexpr int tool_descriptor = 202;
inline constexpr std::string_view tool_log_prefix = "@lifetime-check";

enum class ToolPhase : std::uint8_t { steps, loop, leaks_before, leaks_after };

}  // namespace lifetime
