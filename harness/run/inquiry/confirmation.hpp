#pragma once

#include <set>

#include "harness/judge/candidates.hpp"
#include "harness/judge/scenarios.hpp"
#include "harness/run/inquiry/inquiry.hpp"

namespace lifetime {

/// Runs the smallest case of each cause again, alone in a fresh process and with stacks, and
/// further ones only where that one leaves the cause in doubt.
class Confirmer {
 public:
  explicit Confirmer(const Inquiry& inquiry)
      : inquiry_(inquiry), scenarios_(inquiry.evidence.frame) {}

  /// Returns whether there was anything to run.
  bool run_round();

 private:
  using Candidates = std::vector<const Candidate*>;

  /// What has been asked for one cause. An interrupted run may have no answer.
  struct History {
    std::set<std::size_t> tried;
    /// How many had been tried when its suspects were last run behind full caches.
    std::size_t tried_before_sweep = 0;
  };

  const Trial& first_of(const Candidate& candidate) const {
    return inquiry_.evidence.cases[candidate.case_index].first;
  }
  Candidates next_to_confirm(const FindingKey& cause, Confirmation confirmation,
                             const Candidates& untried);
  void run(Round round, const Candidates& candidates);

  const Inquiry& inquiry_;
  Scenarios scenarios_;
  std::map<FindingKey, History> histories_;
};

}  // namespace lifetime
