#pragma once

#include <map>

#include "reports/baseline/baseline.hpp"

namespace lifetime {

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

  /// Whether all the entry's cases ran, with nothing that it accepts.
  bool is_stale(const AcceptedFinding& entry) const;

  Cases failing_cases(const Finding& finding) const;

  /// Null if there is none of that id.
  const CaseResult* find_case(const std::string& id) const;

  /// Whether the case was run when the record was written.
  bool existed(const RecordedCoverage& record, const CaseResult& result) const;

  /// Whether the name, from a record's `added`, is that of a LIFECYCLE.CALL which it no longer has.
  bool has_lost_call(const std::string& name) const;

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
