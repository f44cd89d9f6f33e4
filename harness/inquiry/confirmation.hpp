#pragma once

#include "harness/model/run.hpp"
#include "harness/process/pool.hpp"

namespace lifetime {

/// Runs the smallest cases of each finding again, alone in a fresh process and with stacks, and
/// notes on their violations what came of it. Growth that stops in a longer loop, or that was never
/// confirmed, is taken back. `run.cases` is parallel to `tasks`.
void confirm_findings(Pool& pool, const std::vector<Task>& tasks, Run& run);

}  // namespace lifetime
