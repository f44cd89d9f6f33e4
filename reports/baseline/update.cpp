#include "harness/judge/growth.hpp"
#include "reports/baseline/losses.hpp"
#include "reports/baseline/program.hpp"
#include "reports/baseline/suite.hpp"

namespace lifetime {
namespace {

using Cases = CasePatterns::Cases;

bool strikes_by_chance(const Finding& finding, const Cases& failing) {
  const auto only_in_loop = [&](const CaseResult* result) {
    return std::ranges::any_of(result->violations, [&](const Violation& violation) {
      return violation.rule == finding.key.rule && violation.in_loop;
    });
  };
  // After a few thefts, the function's other cases get no snapshot.
  return finding.key.rule == Rule::stolen_reference ||
         finding.confirmation == Confirmation::bounded ||
         finding.confirmation == Confirmation::not_repeated ||
         (!is_growth(finding.key.rule) && std::ranges::any_of(failing, only_in_loop));
}

/// The cases that would have shown the finding, had it been there.
Cases clear_cases(const TargetView& view, const Finding& finding, const Cases& failing) {
  const std::set<const CaseResult*> failed(failing.begin(), failing.end());
  Cases clear = view.cases;
  std::erase_if(clear, [&](const CaseResult* result) {
    // A screen may miss growth on one day and see it on the next.
    return failed.contains(result) || result->role != finding.key.role ||
           (is_growth(finding.key.rule) && !result->loop);
  });
  return clear;
}

void record_growth(const TargetView& view, const Finding& finding, AcceptedFinding& entry) {
  const std::string prefix = view.target.name + "/";
  const CaseResult* measured = view.find_case(prefix + entry.measured_in);
  if (!measured && !entry.measured_in.empty() && !view.is_whole()) return;
  if (!measured || !contains(finding.cases, measured->id()))
    measured = view.find_case(finding.example);
  // The rate of a container that grows in leaps depends on where the loop ends.
  const bool is_steady = finding.key.rule == Rule::heap_growth && measured && measured->loop &&
                         rises_throughout(measured->loop->samples, &Sample::heap_bytes);
  const auto cost = is_steady ? cost_of(*measured->loop) : std::nullopt;
  entry.measured_in = cost ? measured->id().substr(prefix.size()) : "";
  entry.bytes_per_exchange = cost ? cost->bytes_per_exchange : 0;
}

void record_finding(const TargetView& view, const Finding& finding, AcceptedFinding& entry,
                    bool is_new) {
  Cases failing = view.failing_cases(finding);
  for (const CaseResult* result : view.cases) {
    const bool is_spared =
        contains(result->facts, Fact::like_a_hang) && result->role == finding.key.role;
    if (finding.key.rule == Rule::hang && is_spared) failing.push_back(result);
  }
  if (is_new || view.is_whole()) entry.trigger = finding.trigger;
  entry.is_deep = finding.is_deep;
  // Twins are made for whichever case of the entry comes first.
  if (finding.is_deep || strikes_by_chance(finding, failing)) {
    entry.cases = {};
    entry.case_count = 0;
  } else if (view.is_whole()) {
    entry.cases = CasePatterns::separating(failing, clear_cases(view, finding, failing));
    entry.case_count = std::ranges::count_if(view.cases, [&](const CaseResult* result) {
      return result->role == finding.key.role && entry.cases.matches(*result);
    });
  } else if (is_new || !entry.cases.empty()) {
    entry.case_count += entry.cases.include(failing);
  }
  record_growth(view, finding, entry);
  record_losses(view, finding, entry);
  if (view.is_whole() || entry.allocated_in.empty() ||
      (view.target.name + "/" + entry.measured_in == finding.example && !view.target.under))
    entry.allocated_in = view.target.under ? "" : allocator_of(finding);
  const std::int64_t needed = is_rare(finding, failing) ? view.run.iterations : fewest_iterations;
  entry.iterations = needed == fewest_iterations ? needed : std::max(entry.iterations, needed);
}

/// It takes the place, and the notes, of one that had the same fault under its earlier key.
auto add_entry(Baseline& baseline, const TargetView& view, const Finding& finding) {
  auto& entries = baseline.findings;
  const auto earlier = std::ranges::find_if(entries, [&](const AcceptedFinding& entry) {
    const bool is_graver = entry.key.severity < finding.key.severity;
    return view.is_whole() && !is_graver && view.accepts(entry, finding);
  });
  if (earlier == entries.end()) return entries.insert(earlier, {finding.key});
  *earlier = {finding.key, earlier->notes};
  return earlier;
}

void record_abilities(const TargetView& view, RecordedCoverage& record) {
  const RecordedCoverage old = record;
  // A part of a run says nothing of the other cases of what is new.
  const bool takes_new = view.is_whole() || !record.only.empty();
  record.imports = record.exports = record.meters = record.lacks = {};
  if (takes_new) record.revision = view.run.catalogue_revision;
  record.exhaustive = view.run.exhaustive && (takes_new || old.exhaustive);
  record.iterations = view.run.iterations;
  record.blind_spots = std::max<std::int64_t>(std::ssize(view.target.blind_spots),
                                              view.is_whole() ? std::int64_t{0} : old.blind_spots);
  for (const PathSummary& path : view.target.paths) {
    if (path.imports && (takes_new || contains(old.imports, path.id)))
      record.imports.push_back(path.id);
    if (path.exports && (takes_new || contains(old.exports, path.id)))
      record.exports.push_back(path.id);
  }
  for (const MeterState& meter : view.target.meters) {
    if (meter.on) record.meters.push_back(meter.name);
  }
  std::erase_if(record.added, [&](const std::string& name) {
    const PlannedLifecycle* lifecycle = find_named(view.target.lifecycles, name);
    return view.is_whole() || (lifecycle ? !lifecycle->possible : view.has_lost(name));
  });
  for (const auto& [name, since, possible, needs_threads] : view.target.lifecycles) {
    if (since > 0 && (!possible || (!takes_new && contains(old.lacks, name))))
      record.lacks.push_back(name);
    if (since == 0 && possible && takes_new) add_once(record.added, name);
  }
  for (const Scenario& tensor : view.run.tensors) {
    const bool was_run = std::ranges::count(view.cases, tensor.name, &CaseResult::tensor) > 0;
    if (tensor.since == 0 && was_run && takes_new) add_once(record.added, tensor.name);
  }
  std::ranges::sort(record.added);
}

void record_coverage(const TargetView& view, RecordedCoverage& record, bool is_new) {
  Cases accepted;
  Cases refused;
  for (const CaseResult* result : view.cases)
    (was_accepted(*result) ? accepted : refused).push_back(result);
  if (view.is_whole()) {
    record.only = {};
    record.refused = CasePatterns::separating(refused, accepted);
  } else {
    if (is_new || !record.only.empty()) record.only.include(view.cases);
    record.refused.include(refused);
  }
  if (is_new || !view.target.under) record_abilities(view, record);
}

}  // namespace

std::vector<AcceptedFinding> update_baseline(Baseline& baseline, const Run& run) {
  if (is_of_a_program(run)) return update_program_baseline(baseline, run);
  if (is_suite(run)) return update_suite_baseline(baseline, run);
  std::vector<AcceptedFinding> removed;
  for (const TargetSummary& target : run.targets) {
    const TargetView view(run, target);
    if (view.cases.empty()) continue;
    std::erase_if(baseline.findings, [&](const AcceptedFinding& entry) {
      if (!view.is_stale(entry)) return false;
      removed.push_back(entry);
      return true;
    });
    for (const Finding& finding : run.findings) {
      if (finding.key.target != target.name) continue;
      auto entry = std::ranges::find_if(baseline.findings, [&](const AcceptedFinding& known) {
        return known.key == finding.key && view.applies(known);
      });
      const bool is_new = entry == baseline.findings.end();
      if (is_new) entry = add_entry(baseline, view, finding);
      record_finding(view, finding, *entry, is_new);
    }
    auto record =
        std::ranges::find_if(baseline.coverage, [&](auto& known) { return view.applies(known); });
    const bool is_new = record == baseline.coverage.end();
    if (is_new) record = baseline.coverage.insert(record, {target.name});
    record_coverage(view, *record, is_new);
  }
  if (run.all_targets) {
    std::erase_if(baseline.coverage, [&](const RecordedCoverage& record) {
      return record.target != suite_target && !find_named(run.targets, record.target);
    });
  }
  return removed;
}

}  // namespace lifetime
