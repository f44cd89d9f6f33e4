#pragma once

#include "harness/model/program.hpp"
#include "harness/model/run.hpp"

namespace lifetime {

/// All that is known of a run.
struct Evidence {
  /// Its settings, targets, tensors and lifecycles, without cases or findings.
  Run frame;
  std::vector<CaseEvidence> cases;
  /// A suite has these instead.
  std::vector<TestObservation> tests;
  /// And a watched program these.
  std::vector<ProcessObservation> processes;
};

/// Turns evidence into verdicts and findings. Nothing else does, and it runs nothing.
Run decide(Evidence evidence);

/// The evidence behind a saved run, as far as it has kept that.
Evidence evidence_of(Run run);

/// Adds the part's cases, and what the whole lacks of its tensors and lifecycles.
void add_cases(Evidence& whole, Evidence part);

/// What a case has broken on its own evidence, less the symptoms.
std::vector<Violation> violations_in(const CaseEvidence& evidence);

}  // namespace lifetime
