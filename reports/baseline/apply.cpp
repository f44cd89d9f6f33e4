#include <ranges>

#include "harness/judge/growth.hpp"
#include "harness/model/abilities.hpp"
#include "reports/baseline/losses.hpp"
#include "reports/baseline/program.hpp"
#include "reports/baseline/suite.hpp"
#include "reports/phrases.hpp"
#include "reports/wording.hpp"

namespace lifetime {
namespace {

using Cases = CasePatterns::Cases;

/// Compares one target with its entries.
class Gate {
 public:
  Gate(const Baseline& baseline, Run& run, const TargetSummary& target)
      : baseline_(baseline), run_(run), view_(run, target) {
    for (const RecordedCoverage& record : baseline.coverage) {
      if (!record_ && view_.applies(record)) record_ = &record;
    }
    // A new release is held to what the last one could do, until it has a record of its own.
    for (const RecordedCoverage& record : baseline.coverage | std::views::reverse) {
      if (!record_ && record.target == target.name) record_ = &record;
    }
  }

  void judge() {
    for (Finding& finding : run_.findings) {
      if (finding.key.target == view_.target.name) judge_finding(finding);
    }
    if (record_ && !run_.exploration) {
      // Under a tool, meters and paths are off because the user asked for it.
      if (!view_.target.under) check_abilities(*record_);
      check_refusals(*record_);
    }
    for (const AcceptedFinding& entry : baseline_.findings) {
      if (!view_.is_stale(entry)) continue;
      complain(ComplaintKind::stale, Severity::warning, subject_of(entry.key),
               "it no longer occurs");
    }
  }

 private:
  static std::string subject_of(const FindingKey& key) {
    return text("{} {}", name_of(key.severity), key_text(key));
  }

  void complain(ComplaintKind kind, Severity severity, std::string subject, std::string detail,
                const Cases& cases = {}) {
    constexpr std::size_t most_shown = 5;
    Complaint& complaint = run_.complaints.emplace_back(
        Complaint{kind, severity, view_.target.name, std::move(subject), std::move(detail)});
    for (const CaseResult* result : cases) {
      if (complaint.cases.size() < most_shown) complaint.cases.push_back(result->id());
    }
  }

  void judge_finding(Finding& finding) {
    const AcceptedFinding* entry = nullptr;
    for (const AcceptedFinding& candidate : baseline_.findings) {
      const bool is_closer = !entry || (entry->key != finding.key && candidate.key == finding.key);
      if (is_closer && view_.accepts(candidate, finding)) entry = &candidate;
    }
    if (!entry) return;
    finding.reason = entry->notes.reason;
    finding.link = entry->notes.link;
    // The cases and sizes of another rule's entry say nothing of it.
    finding.known = entry->key.rule != finding.key.rule;
    if (finding.known) return;
    const std::size_t before = run_.complaints.size();
    check_spread(*entry, finding);
    entry->losses.empty() ? check_growth(*entry, finding) : check_losses(*entry, finding);
    if (run_.complaints.size() == before) check_place(*entry, finding);
    finding.known = run_.complaints.size() == before;
  }

  /// One error can hide another in the same case.
  bool failed_before(const AcceptedFinding& own, const CaseResult& result) const {
    return std::ranges::any_of(baseline_.findings, [&](const AcceptedFinding& entry) {
      return (&entry == &own || entry.key.severity == Severity::error) &&
             entry.key.role == result.role && entry.cases.matches(result) && view_.applies(entry);
    });
  }

  void check_spread(const AcceptedFinding& entry, const Finding& finding) {
    if (entry.cases.empty()) return;
    Cases newly_failing = view_.failing_cases(finding);
    std::erase_if(newly_failing, [&](const CaseResult* result) {
      return (record_ && !view_.existed(*record_, *result)) || view_.is_race(*result) ||
             failed_before(entry, *result);
    });
    if (newly_failing.empty()) return;
    complain(ComplaintKind::spread, finding.key.severity, subject_of(finding.key),
             text("it has spread to {} that did not fail before",
                  counted(std::ssize(newly_failing), "case")),
             newly_failing);
  }

  void check_losses(const AcceptedFinding& entry, const Finding& finding) {
    // Another allocator has other sizes, and a cache's rate depends on how full it was.
    if (view_.target.under || finding.key.severity != entry.key.severity) return;
    Cases known = view_.failing_cases(finding);
    std::erase_if(known, [&](const CaseResult* result) {
      return record_ && !view_.existed(*record_, *result);
    });
    if (const auto larger = find_enlargement(entry, known)) {
      complain(ComplaintKind::grown, finding.key.severity, subject_of(finding.key), larger->words,
               {larger->result});
    }
  }

  void check_place(const AcceptedFinding& entry, const Finding& finding) {
    const std::string now = allocator_of(finding);
    // Without a loop, a snapshot knows no line of Python.
    const auto is_start_of = [](const std::string& start, const std::string& whole) {
      return start == whole || whole.starts_with(start + ", called");
    };
    // In another case, the same function may rightly lose another block.
    const bool is_comparable =
        view_.is_whole() || finding.example == text("{}/{}", finding.key.target, entry.measured_in);
    if (!is_comparable || view_.target.under || now.empty() || entry.allocated_in.empty() ||
        is_start_of(now, entry.allocated_in) || is_start_of(entry.allocated_in, now))
      return;
    if (passes_through(*std::ranges::find(finding.stacks, allocation_title, &Stack::title),
                       entry.allocated_in))
      return;
    complain(ComplaintKind::moved, finding.key.severity, subject_of(finding.key),
             text("what it loses comes from {}, and came from {}", now, entry.allocated_in));
  }

  /// For an entry of schema 1, which has the size of one case.
  void check_growth(const AcceptedFinding& entry, const Finding& finding) {
    const CaseResult* result =
        view_.find_case(text("{}/{}", finding.key.target, entry.measured_in));
    const auto cost = result && result->loop ? cost_of(*result->loop) : std::nullopt;
    if (!cost ||
        !has_doubled(entry.bytes_per_exchange, cost->bytes_per_exchange, cost->blocks_per_exchange))
      return;
    complain(ComplaintKind::grown, finding.key.severity, subject_of(finding.key),
             text("it has grown from {} to {} per exchange", byte_size(entry.bytes_per_exchange),
                  byte_size(cost->bytes_per_exchange)),
             {result});
  }

  void lose(std::string subject, std::string detail, const Cases& cases = {}) {
    complain(ComplaintKind::lost_coverage, Severity::error, std::move(subject), std::move(detail),
             cases);
  }

  void check_abilities(const RecordedCoverage& record) {
    const TargetSummary& target = view_.target;
    for (const std::string& name : record.meters) {
      const MeterState* meter = find_named(target.meters, name);
      if (meter && !meter->on)
        lose(text("the {} meter", name), "it has gone off: " + words_of(meter->reason));
    }
    if (record.iterations > 0 && std::ssize(target.blind_spots) > record.blind_spots)
      lose("the meters", "they no longer see " + join(lines_of(target.blind_spots), "; "));
    if (run_.iterations < record.iterations) {
      lose("loops", text("they have {}, and had {}", counted(run_.iterations, "iteration"),
                         grouped(record.iterations)));
    }
    if (record.exhaustive && !run_.exhaustive) lose("the plan", "it is no longer --exhaustive");
    for (const bool imports : {true, false}) {
      Strings gone = imports ? record.imports : record.exports;
      for (const PathSummary& path : target.paths) {
        if (imports ? path.imports : path.exports) std::erase(gone, path.id);
      }
      if (!gone.empty())
        lose(imports ? "imports" : "exports", "it no longer has " + join(gone, ", "));
    }
    Strings gone;
    for (const PlannedLifecycle& lifecycle : target.lifecycles) {
      // Until then, every target was called from several threads without being asked.
      constexpr int revision_with_threads_option = 3;
      if (lifecycle.needs_threads && record.revision < revision_with_threads_option) continue;
      if (!lifecycle.possible && had(record, lifecycle.name, lifecycle.since))
        gone.push_back(lifecycle.name);
    }
    for (const std::string& name : record.added) {
      if (view_.has_lost(name)) gone.push_back(name);
    }
    if (!gone.empty()) lose("lifecycles", "it can no longer run " + join(gone, ", "));
  }

  void check_refusals(const RecordedCoverage& record) {
    Cases lost = view_.cases;
    std::erase_if(lost, [&](const CaseResult* result) {
      const bool was_cut_short = run_.interrupted || contains(result->facts, Fact::like_a_hang);
      const bool is_unchecked = result->status == Status::skipped && !was_cut_short;
      return !(is_unchecked || contains(result->facts, Fact::refused)) ||
             !view_.existed(record, *result) || record.refused.matches(*result);
    });
    if (lost.empty()) return;
    lose("accepted cases",
         text("it no longer goes through with {} ({})", counted(std::ssize(lost), "case"),
              words_of(lost.front()->reason)),
         lost);
  }

  const Baseline& baseline_;
  Run& run_;
  TargetView view_;
  const RecordedCoverage* record_ = nullptr;
};

/// Several jobs may share a baseline, so a target that is not run is no loss by itself.
void check_targets_of(const Baseline& baseline, Run& run) {
  const Strings described = targets_of(baseline);
  Strings unknown;
  for (const TargetSummary& target : run.targets) {
    if (!target.error.empty()) return;
    if (!contains(described, target.name) && !is_pair(target.name)) unknown.push_back(target.name);
  }
  for (const std::string& name : described) {
    if (find_named(run.targets, name) || run.interrupted) continue;
    if (!unknown.empty()) {
      run.complaints.push_back(
          {ComplaintKind::lost_coverage, Severity::error, name, "the target",
           text("it was not run, and the baseline says nothing of {}, which was",
                join(unknown, ", "))});
    } else if (run.all_targets &&
               std::ranges::count(baseline.coverage, name, &RecordedCoverage::target) > 0) {
      run.complaints.push_back({ComplaintKind::lost_coverage, Severity::warning, name, "the target",
                                "the config no longer has it"});
    }
  }
}

}  // namespace

Strings targets_of(const Baseline& baseline) {
  Strings names;
  for (const RecordedCoverage& record : baseline.coverage) add_once(names, record.target);
  for (const AcceptedFinding& entry : baseline.findings) add_once(names, entry.key.target);
  std::erase_if(names, [](const std::string& name) {
    return name == suite_target || name.starts_with(program_prefix);
  });
  return names;
}

void apply_baseline(const Baseline& baseline, Run& run) {
  run.complaints.clear();
  for (Finding& finding : run.findings) {
    finding.known = false;
    finding.reason = finding.link = "";
  }
  if (is_of_a_program(run)) return apply_program_baseline(baseline, run);
  if (is_suite(run)) return SuiteGate(baseline).judge(run);
  for (const TargetSummary& target : run.targets) {
    if (target.error.empty() && !target.paths.empty()) Gate(baseline, run, target).judge();
  }
  check_targets_of(baseline, run);
}

}  // namespace lifetime
