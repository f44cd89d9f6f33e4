#pragma once

#include <set>

#include "harness/judge/leads.hpp"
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
  using Leads = std::vector<const Lead*>;

  /// What has been asked for one cause. An interrupted run may have no answer.
  struct History {
    std::set<std::size_t> tried;
    /// How many had been tried when its suspects were last run behind full caches.
    std::size_t tried_before_sweep = 0;
  };

  const Trial& first_of(const Lead& lead) const {
    return inquiry_.evidence.cases[lead.case_index].first;
  }
  Leads next_to_confirm(const Cause& cause, Confirmation confirmation, const Leads& untried);
  void run(Round round, const Leads& leads);

  const Inquiry& inquiry_;
  Scenarios scenarios_;
  std::map<Cause, History> histories_;
};

}  // namespace lifetime
