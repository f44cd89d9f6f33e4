#pragma once

#include <map>

#include "reports/baseline/baseline.hpp"

namespace lifetime {

/// The least that --iterations may be, which shows any fault that strikes in every exchange.
inline constexpr std::int64_t fewest_iterations = 10;

/// One target's part of a run, as applying and updating a baseline both need it.
class TargetView {
 public:
  using Cases = CasePatterns::Cases;

  TargetView(const Run& whole_run, const TargetSummary& summary);

  /// No filter, shard, tool or interruption has left a case or a meter out.
  bool is_whole() const;

  bool applies(const AcceptedFinding& entry) const;
  bool applies(const RecordedCoverage& record) const;

  /// Whether the entry is that of the finding, or of its graver form.
  bool accepts(const AcceptedFinding& entry, const Finding& finding) const;

  /// Whether the run could have seen the entry's finding, and did not.
  bool is_stale(const AcceptedFinding& entry) const;

  Cases failing_cases(const Finding& finding) const;

  /// Null if there is none of that id.
  const CaseResult* find_case(const std::string& id) const;

  /// Whether the case was run when the record was written.
  bool existed(const RecordedCoverage& record, const CaseResult& result) const;

  /// Whether the name, from a record's `added`, is that of a lifecycle, a LIFECYCLE.CALL or a
  /// tensor which it no longer has.
  bool has_lost(const std::string& name) const;

  bool is_race(const CaseResult& result) const;

  const Run& run;
  const TargetSummary& target;
  Cases cases;

 private:
  std::map<std::string, const CaseResult*> by_id_;
  std::map<std::string, const Scenario*> tensors_;
  std::map<std::string, const Scenario*> lifecycles_;
};

/// Whether the record's target could run a tensor or lifecycle.
bool had(const RecordedCoverage& record, const std::string& name, int since);

/// The target went through with the case, and refusing it would not mend what it shows.
bool was_accepted(const CaseResult& result);

}  // namespace lifetime
