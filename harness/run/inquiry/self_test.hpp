#pragma once

#include "harness/model/tool.hpp"
#include "harness/run/executor/executor.hpp"

namespace lifetime {

/// Has workers commit a fault of each kind that the tool is there to find, under the very options
/// that the cases get. Returns what the tool did not report.
std::vector<Reason> test_tool(Executor& executor, const Abilities& target, Tool tool);

}  // namespace lifetime
