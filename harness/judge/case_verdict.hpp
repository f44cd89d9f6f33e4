#pragma once

#include "harness/model/case.hpp"
#include "harness/model/run.hpp"

namespace lifetime {

/// A step that calls a function of the target.
struct Use {
  int step = no_step;
  std::string function;
  /// The exporter that a `read` step used, to look at a holder.
  int look = no_entry;
};

struct Verdict {
  /// Each violation blames the last of its suspects, until a shorter lifecycle says otherwise.
  CaseResult result;
  std::vector<Use> uses;
};

/// Judges one run of one case, and keeps the causes among what it broke.
Verdict judge_case(const Case& judged, const Observation& observation, bool keep_timeline = false);

/// The result for a case that was not run.
CaseResult skipped_case(const Case& skipped, std::string reason);

/// The functions that may be to blame, each at its first use. A step that calls a function and
/// breaks a rule leaves no doubt, unless it only frees what an earlier one failed to hold; a drop,
/// or the end of the case, may involve any earlier one.
std::vector<Use> suspects_of(const Violation& violation, const std::vector<Use>& uses);

/// Sets the status after violations were added or taken away.
void update_status(CaseResult& result);

}  // namespace lifetime
