#pragma once

#include "harness/model/case.hpp"
#include "harness/model/evidence.hpp"

namespace lifetime {

/// Reads the events of one run of one case. What counts of it is for `decide` to say.
Trial judge_trial(const Case& judged, const Observation& observation, bool keep_timeline = false);

/// The trial of a case that was not run.
Trial skipped_trial(const Case& skipped, Reason reason);

/// The functions that may be to blame, each at its first use. A step that calls a function and
/// breaks a rule leaves no doubt, unless it only frees what an earlier one failed to hold; a drop,
/// or the end of the case, may involve any earlier one.
std::vector<Use> suspects_of(const Violation& violation, const std::vector<Use>& uses);

/// The export that is the first half of a re-import: the first one on the import's path, whichever
/// the case is named after. `no_entry` for a pair, which crosses by its own means.
int exporter_of_reimport(const Case& subject);

}  // namespace lifetime
