#pragma once

#include "harness/model/run.hpp"
#include "harness/run/executor/pool.hpp"

// What a Run says of the things that it was made from.

namespace lifetime {

Scenario scenario_of(const Tensor& tensor);
Scenario scenario_of(const Arguments& arguments);
Scenario scenario_of_input(const Case& subject);
Scenario scenario_of(const Lifecycle& lifecycle);

/// All but what comes from a plan.
TargetSummary summary_of(const Launch& launch, const Abilities& abilities, const Pool& pool,
                         const std::vector<Reason>& missed_faults);

Run empty_run(const Catalogue& catalogue, const Settings& settings);

}  // namespace lifetime
