#pragma once

#include "harness/judge/case_verdict.hpp"
#include "harness/process/pool.hpp"

namespace lifetime {

/// Finds the function behind each violation by experiment: it is the last one in the shortest
/// beginning of the lifecycle that still breaks the rule. It also takes back violations that are
/// not the target's: those that a `--via` library, or a shutdown with nothing held, shows alone.
/// `verdicts` is parallel to `tasks`.
void assign_blame(Pool& pool, const std::vector<Task>& tasks, std::vector<Verdict>& verdicts);

}  // namespace lifetime
