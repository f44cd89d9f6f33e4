#pragma once

#include "harness/judge/decide.hpp"
#include "harness/run/executor/executor.hpp"

namespace lifetime {

/// Gives each check twins, and fails each allocation of each import and export. What that shows is
/// added to the first of the cases with that entry.
Depth run_deep_round(Executor& executor, const std::vector<Task>& tasks,
                     const std::vector<Tensor>& tensors, std::vector<CaseEvidence>& cases);

}  // namespace lifetime
