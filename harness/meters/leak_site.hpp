#pragma once

#include <functional>
#include <optional>

#include "harness/meters/stack_trace.hpp"

namespace lifetime {

/// Runs `work` with a stack taken at every allocation, and returns the one whose blocks hold the
/// most memory afterwards.
std::optional<StackTrace> find_leak_site(const std::function<void()>& work);

}  // namespace lifetime
