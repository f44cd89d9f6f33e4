#include "reports/baseline/target_view.hpp"

#include "harness/model/abilities.hpp"
#include "harness/model/tags.hpp"
#include "reports/baseline/version_range.hpp"

namespace lifetime {
namespace {

bool can_see(const TargetSummary& target, Rule rule) {
  if (const std::optional<Meter> needed = info_of(rule).traits.meter) {
    const MeterState* meter = find_named(target.meters, name_of(*needed));
    return !meter || meter->on;
  }
  if (rule == Rule::memory_error)
    return target.under == Tool::valgrind || target.under == Tool::asan;
  if (rule == Rule::data_race) return target.under == Tool::tsan;
  // The harness does not see frees there.
  return rule != Rule::dangling_export || target.under != Tool::tsan;
}

/// The key that the same fault of a call could have before there were snapshots.
FindingKey earlier_key_of(const Finding& finding) {
  FindingKey key = finding.key;
  const ClauseInfo* info = clause_of(finding.detail);
  const Clause clause = info ? info->clause : Clause::none;
  const bool is_in_a_check = is_of_a_check(split(finding.example, '/').at(1));
  if (clause == Clause::references_surplus || clause == Clause::cycle_lost) {
    // An object that only its surplus or a cycle keeps was seen as lost memory.
    key.rule = Rule::heap_growth;
  } else if (is_in_a_check && finding.confirmation == Confirmation::bounded) {
    // The argument that it keeps was a loop's.
    key.rule = Rule::missed_release;
  } else if (clause == Clause::mappings_lost) {
    key.rule = Rule::rss_growth;
  } else if (clause == Clause::references_missing || clause == Clause::block_freed_twice) {
    key.rule = Rule::crash;
  } else if (is_in_a_check && key.rule == Rule::heap_growth) {
    // A list that keeps growing was seen by the references that it holds.
    key.rule = Rule::owner_leak;
  } else if (is_in_a_check && (key.rule == Rule::crash || key.rule == Rule::hang)) {
    key.severity = Severity::warning;
  }
  return key;
}

}  // namespace

TargetView::TargetView(const Run& whole_run, const TargetSummary& summary)
    : run(whole_run), target(summary) {
  for (const Scenario& tensor : run.tensors) tensors_[tensor.name] = &tensor;
  for (const Scenario& lifecycle : run.lifecycles) lifecycles_[lifecycle.name] = &lifecycle;
  for (const CaseResult& result : run.cases) {
    if (result.target != target.name) continue;
    cases.push_back(&result);
    by_id_[result.id()] = &result;
  }
}

bool TargetView::is_whole() const {
  return run.filters.empty() && run.shard.count == 1 && !run.interrupted &&
         !target.replaced_tensors && !target.under && !run.exploration;
}

bool TargetView::applies(const AcceptedFinding& entry) const {
  return entry.key.target == target.name && is_in_range(target.version, entry.notes.versions);
}

bool TargetView::applies(const RecordedCoverage& record) const {
  return record.target == target.name && is_in_range(target.version, record.notes.versions);
}

bool TargetView::accepts(const AcceptedFinding& entry, const Finding& finding) const {
  FindingKey key = finding.key;
  // An error that did not repeat this time, or that showed only on odd input, is a warning.
  if (entry.key.severity == Severity::error) key.severity = Severity::error;
  if (!applies(entry)) return false;
  if (entry.key == key) return true;
  const auto has_its_key = [&](const Finding& other) { return other.key == entry.key; };
  return entry.predates_snapshots && entry.key == earlier_key_of(finding) &&
         std::ranges::none_of(run.findings, has_its_key);
}

bool TargetView::is_stale(const AcceptedFinding& entry) const {
  const auto occurs = [&](const Finding& finding) { return accepts(entry, finding); };
  if (!applies(entry) || run.interrupted || run.exploration || (entry.is_deep && !target.depth) ||
      !can_see(target, entry.key.rule) || std::ranges::any_of(run.findings, occurs)) {
    return false;
  }
  const Rule rule = entry.key.rule;
  const bool needs_loop = is_growth(rule) || entry.cases.empty();
  // Schema 1 does not say, so its entries get what a run does by default.
  constexpr std::int64_t usual_iterations = 10'000;
  const std::int64_t needed = entry.iterations > 0 ? entry.iterations
                              : needs_loop         ? usual_iterations
                                                   : 0;
  if (run.iterations < needed) return false;
  std::int64_t ran = 0;
  for (const CaseResult* result : cases) {
    if (result->role != entry.key.role) continue;
    if (entry.cases.empty() ? !contains(result->functions, entry.key.function)
                            : !entry.cases.matches(*result))
      continue;
    if (needed > fewest_iterations && contains(result->facts, Fact::inconclusive)) return false;
    const bool is_measured = result->loop || contains(result->facts, Fact::screened) ||
                             result->status == Status::refused;
    if (result->status != Status::skipped && (is_measured || !is_growth(rule))) ++ran;
  }
  if (is_whole()) return ran > 0;
  // Only several cases together show unclear ownership.
  return !entry.cases.empty() && rule != Rule::unclear_ownership &&
         ran >= std::max<std::int64_t>(entry.case_count, 1);
}

TargetView::Cases TargetView::failing_cases(const Finding& finding) const {
  Cases failing;
  for (const std::string& id : finding.cases) {
    if (const CaseResult* result = find_case(id)) failing.push_back(result);
  }
  return failing;
}

const CaseResult* TargetView::find_case(const std::string& id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

bool TargetView::existed(const RecordedCoverage& record, const CaseResult& result) const {
  return contains(result.role == Role::consumer ? record.imports : record.exports, result.path) &&
         had(record, result.lifecycle, lifecycles_.at(result.lifecycle)->since) &&
         had(record, result.tensor, tensors_.at(result.tensor)->since) &&
         (record.exhaustive || !contains(result.facts, Fact::extra)) &&
         (record.only.empty() || record.only.matches(result));
}

bool TargetView::has_lost(const std::string& name) const {
  if (find_named(target.lifecycles, name) || tensors_.contains(name)) return false;
  // The variations of a check are its tensors, and have dots too.
  if (std::ranges::any_of(target.paths, is_of_a_check, &PathSummary::id)) return false;
  // Only a whole run shows every tensor.
  return contains(name, '.') || is_whole();
}

bool TargetView::is_race(const CaseResult& result) const {
  return contains(lifecycles_.at(result.lifecycle)->tags, race_tag);
}

bool had(const RecordedCoverage& record, const std::string& name, int since) {
  return since == 0 ? contains(record.added, name)
                    : since <= record.revision && !contains(record.lacks, name);
}

bool was_accepted(const CaseResult& result) {
  constexpr std::array mended_by_refusing{Rule::crash, Rule::hang, Rule::protocol,
                                          Rule::wrong_data};
  return result.status != Status::skipped && !contains(result.facts, Fact::refused) &&
         std::ranges::none_of(result.violations, [&](const Violation& violation) {
           return violation.odd_input || contains(mended_by_refusing, violation.rule);
         });
}

}  // namespace lifetime
