#pragma once

#include "reports/baseline/baseline.hpp"

// A watched program differs from run to run, so its entries have no sizes, and none is called stale
// before an update.

namespace lifetime {

void apply_program_baseline(const Baseline& baseline, Run& run);
std::vector<AcceptedFinding> update_program_baseline(Baseline& baseline, const Run& run);

}  // namespace lifetime
