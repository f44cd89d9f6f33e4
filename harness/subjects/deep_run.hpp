#pragma once

#include "harness/subjects/interpreter.hpp"

namespace lifetime {

/// Runs a check once with twins at its native calls, and records what those have seen. It ends
/// the process.
[[noreturn]] void run_with_twins(Host& host, const Script& script, int job);

}  // namespace lifetime
