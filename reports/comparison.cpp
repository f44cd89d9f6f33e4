#include "reports/comparison.hpp"

#include "reports/baseline/suite.hpp"
#include "reports/baseline/target_view.hpp"
#include "reports/wording.hpp"

namespace lifetime {
namespace {

Run renamed(Run run, const std::string& name) {
  const std::size_t old_length = run.targets.front().name.size();
  const auto rename = [&](std::string& id) { id.replace(0, old_length, name); };
  for (CaseResult& result : run.cases) result.target = name;
  for (Finding& finding : run.findings) {
    finding.key.target = name;
    rename(finding.example);
    std::ranges::for_each(finding.cases, rename);
  }
  run.targets.front().name = name;
  return run;
}

/// Two runs of one release differ by less than this.
bool differs_notably(double before, double after) {
  return std::abs(after - before) > 0.1 * std::min(std::abs(before), std::abs(after));
}

void add_changes(std::vector<Difference>& changes, const Finding& before, const Finding& after) {
  const std::string subject = text("{}, {}", after.key.target, key_text(after.key));
  if (before.cases.size() != after.cases.size()) {
    changes.push_back({subject, "failing cases", grouped(std::ssize(before.cases)),
                       grouped(std::ssize(after.cases))});
  }
  if (before.costs.empty() || after.costs.empty()) return;
  const double old_bytes = before.costs.front().bytes_per_exchange;
  const double new_bytes = after.costs.front().bytes_per_exchange;
  if (differs_notably(old_bytes, new_bytes)) {
    changes.push_back({subject, "bytes per exchange", byte_size(old_bytes), byte_size(new_bytes)});
  }
}

void sort_findings(Comparison& comparison, const Run& earlier, const Baseline& baseline) {
  const Run& later = comparison.after().run;
  for (const Finding& finding : later.findings) {
    const auto old = std::ranges::find(earlier.findings, finding.key, &Finding::key);
    if (old != earlier.findings.end()) {
      add_changes(comparison.changes, *old, finding);
    } else if (!finding.known) {
      comparison.added.push_back(finding);
    }
  }
  const auto stale_of_suite = is_suite(later) ? stale_suite_entries(baseline, later)
                                              : std::vector<const AcceptedFinding*>{};
  for (std::size_t i = 0; i < earlier.findings.size(); ++i) {
    const FindingKey& key = earlier.findings[i].key;
    if (std::ranges::count(later.findings, key, &Finding::key) > 0) continue;
    const auto entry = std::ranges::find(baseline.findings, key, &AcceptedFinding::key);
    const TargetSummary* target = find_named(later.targets, key.target);
    const bool is_fixed = target && entry != baseline.findings.end() &&
                          (is_suite(later) ? contains(stale_of_suite, &*entry)
                                           : TargetView(later, *target).is_stale(*entry));
    (is_fixed ? comparison.fixed : comparison.not_compared)
        .push_back(comparison.before().run.findings[i]);
  }
  for (const TargetSummary& target : later.targets) {
    const auto old_peak = static_cast<double>(peak_resident_bytes(earlier, target.name));
    const auto new_peak = static_cast<double>(peak_resident_bytes(later, target.name));
    if (old_peak > 0 && new_peak > 0 && differs_notably(old_peak, new_peak)) {
      comparison.changes.push_back(
          {target.name, "peak RSS", byte_size(old_peak), byte_size(new_peak)});
    }
  }
}

/// A baseline may serve several jobs, each of which checks a part. An earlier run is one job.
void note_what_was_left_out(const Run& earlier, Run& later) {
  for (const TargetSummary& old : earlier.targets) {
    const TargetSummary* target = find_named(later.targets, old.name);
    const auto is_its_loss = [&](const Complaint& complaint) {
      return complaint.target == old.name && complaint.kind == ComplaintKind::lost_coverage;
    };
    if (!target) {
      std::erase_if(later.complaints, is_its_loss);
      later.complaints.push_back({ComplaintKind::lost_coverage, Severity::error, old.name,
                                  "the target", "the later run did not check it"});
    } else if (target->error.empty() && std::ranges::none_of(later.complaints, is_its_loss)) {
      const TargetView view(later, *target);
      const auto left_out = std::ranges::count_if(earlier.cases, [&](const CaseResult& result) {
        return result.target == old.name && was_accepted(result) && !view.find_case(result.id());
      });
      if (left_out == 0) continue;
      later.complaints.push_back({ComplaintKind::lost_coverage, Severity::warning, old.name,
                                  "cases",
                                  text("the later run left out {}", counted(left_out, "case"))});
    }
  }
}

void conclude(Comparison& comparison) {
  for (const auto& [file, run] : comparison.runs) {
    for (const std::string& obstacle : outcome_of(run).obstacles) {
      comparison.obstacles.push_back(text("{}: {}", file, obstacle));
    }
    if (run.interrupted)
      comparison.obstacles.push_back(text("{} was interrupted; run it again", file));
  }
  const bool regressed = has_failure(comparison.after().run);
  const bool is_complete = comparison.obstacles.empty();
  comparison.status = !is_complete ? ExitStatus::could_not_check
                      : regressed  ? ExitStatus::failed
                                   : ExitStatus::passed;
  comparison.verdict =
      text("{}: {} new, {} fixed, {} changed",
           !is_complete ? "incomplete"
           : regressed  ? "regression"
                        : "no regression",
           comparison.added.size(), comparison.fixed.size(), comparison.changes.size());
}

}  // namespace

Comparison compare_runs(SavedRun before, SavedRun after, bool strict) {
  Comparison comparison{{std::move(before), std::move(after)}};
  Run& later = comparison.runs[1].run;
  Run earlier = comparison.before().run;
  if (is_suite(earlier) != is_suite(later))
    throw InputError("only one of the two reports is of a pytest suite; compare like with like");
  if (earlier.targets.size() == 1 && later.targets.size() == 1 && !is_suite(later)) {
    earlier = renamed(std::move(earlier), later.targets.front().name);
  }
  Baseline baseline;
  update_baseline(baseline, earlier);
  later.strict = strict;
  later.update_command.clear();
  apply_baseline(baseline, later);
  std::erase_if(later.complaints,
                [](const Complaint& c) { return c.kind == ComplaintKind::stale; });
  note_what_was_left_out(earlier, later);
  sort_findings(comparison, earlier, baseline);
  conclude(comparison);
  return comparison;
}

std::string run_title(const SavedRun& saved) {
  Strings titles;
  for (const TargetSummary& target : saved.run.targets) titles.push_back(target_title(target));
  return join(titles, ", ") + (saved.file.empty() ? "" : text(" ({})", saved.file));
}

std::int64_t peak_resident_bytes(const Run& run, const std::string& target) {
  std::int64_t peak = 0;
  for (const CaseResult& result : run.cases) {
    if (result.target != target || !result.loop) continue;
    for (const Sample& sample : result.loop->samples) peak = std::max(peak, sample.resident_bytes);
  }
  return peak;
}

}  // namespace lifetime
