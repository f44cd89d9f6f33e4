#include "harness/judge/decide.hpp"

#include <array>
#include <set>
#include <utility>

#include "harness/judge/candidates.hpp"
#include "harness/judge/findings.hpp"
#include "harness/judge/pairs.hpp"
#include "harness/judge/program.hpp"
#include "harness/judge/suite.hpp"

namespace lifetime {
namespace {

/// The case without its violations, and with what its later runs have added.
CaseResult outline_of(CaseEvidence evidence) {
  CaseResult result = std::move(evidence.first.result);
  if (evidence.is_decided && result.status == Status::failed) {
    result.status = contains(result.facts, Fact::refused) ? Status::refused : Status::passed;
  }
  result.violations.clear();
  for (Rerun& rerun : evidence.reruns) {
    CaseResult& again = rerun.trial.result;
    result.exchanges += again.exchanges;
    if (again.loop) std::erase(result.unchecked, Reason{Why::loop_shortened});
    if (again.loop || contains(again.facts, Fact::screened)) result.loop = std::move(again.loop);
    if (contains(again.facts, Fact::screened)) add_once(result.facts, Fact::screened);
    for (const Reason& why : again.unchecked) add_once(result.unchecked, why);
    if (again.status == Status::skipped) add_once(result.unchecked, again.reason);
    const auto is_sought = [&](const Violation& violation) {
      return rerun.confirms == violation.rule;
    };
    if (std::ranges::any_of(again.violations, is_sought))
      result.timeline = std::move(again.timeline);
  }
  return result;
}

/// For each cause that a longer run has cleared in some case: why its other cases, which were not
/// run again, are no finding either.
std::map<FindingKey, Why> doubts_in(const std::vector<Candidate>& candidates,
                                    const std::vector<CaseEvidence>& cases) {
  std::map<FindingKey, Why> doubts;
  for (const Candidate& candidate : candidates) {
    if (candidate.standing != Standing::cleared) continue;
    if (const CaseEvidence& evidence = cases[candidate.case_index]; evidence.grew_when_idle()) {
      const bool is_hosts =
          contains(evidence.reruns.back().trial.result.unchecked, Reason{Why::grows_by_immortals});
      doubts[candidate.key] = is_hosts ? Why::grows_by_immortals : Why::grows_when_idle;
    }
    doubts.emplace(candidate.key,
                   is_growth(candidate.key.rule) ? Why::growth_open : Why::like_a_late_release);
  }
  return doubts;
}

/// Why a candidate that stands is no finding, if it is none.
Reason doubt_about(const Candidate& candidate, Confirmation confirmation,
                   const std::map<FindingKey, Why>& doubts) {
  if (candidate.excuse || confirmation != Confirmation::not_tried) return candidate.excuse;
  if (const auto known = doubts.find(candidate.key); known != doubts.end()) return {known->second};
  // Only an interruption leaves growth without a longer run.
  return {is_growth(candidate.key.rule) ? Why::growth_unconfirmed : Why::none};
}

void apply_candidates(std::vector<Candidate> candidates, const std::map<FindingKey, Why>& doubts,
                      const std::vector<bool>& is_decided, Run& run) {
  const std::map<FindingKey, Confirmation> confirmations = confirmations_of(candidates);

  for (Candidate& candidate : candidates) {
    if (candidate.standing == Standing::symptom || candidate.standing == Standing::cleared)
      continue;
    CaseResult& result = run.cases[candidate.case_index];
    const Reason doubt = is_decided[candidate.case_index]
                             ? Reason{}
                             : doubt_about(candidate, confirmations.at(candidate.key), doubts);
    // Its steps went through, so a baseline must not miss the case.
    const bool is_of_a_part =
        doubt.kind == Why::growth_open || doubt.kind == Why::grows_when_idle ||
        doubt.kind == Why::grows_by_immortals || doubt.kind == Why::like_a_second_release ||
        doubt.kind == Why::like_a_corruption;
    if (doubt && (result.status == Status::failed || is_of_a_part)) {
      add_once(result.unchecked, doubt);
    } else if (doubt) {
      result.status = Status::skipped;
      result.reason = doubt;
    } else {
      if (result.status == Status::skipped)
        add_once(result.unchecked, std::exchange(result.reason, {}));
      result.status = Status::failed;
      // A tool gives stacks in every run; those of the cases that were tried again are enough.
      if (candidate.violation.confirmation == Confirmation::not_tried)
        candidate.violation.stacks.clear();
      result.violations.push_back(std::move(candidate.violation));
    }
  }
}

void add_deep_violations(CaseResult& result, std::vector<Violation> violations) {
  for (Violation& violation : violations) {
    violation.confirmation = Confirmation::repeated;
    result.violations.push_back(std::move(violation));
  }
  result.status = Status::failed;
}

/// No single case shows it: the same function releases after one failure and not after another.
void mark_unclear_ownership(std::vector<CaseResult>& cases) {
  std::set<std::pair<std::string, std::string>> sometimes_keeps;
  for (const CaseResult& result : cases) {
    if (contains(result.facts, Fact::kept_on_failure) && !result.functions.empty()) {
      sometimes_keeps.emplace(result.target, result.functions.front());
    }
  }
  for (CaseResult& result : cases) {
    if (!contains(result.facts, Fact::released_on_failure) || result.status != Status::refused ||
        result.functions.empty() ||
        !sometimes_keeps.contains({result.target, result.functions.front()})) {
      continue;
    }
    result.violations.emplace_back(violation_of({Clause::failures_disagree})).function =
        result.functions.front();
    result.status = Status::failed;
  }
}

/// A saved report has its reasons only as words, and a baseline has to know.
void mark_inconclusive_loops(std::vector<CaseResult>& cases) {
  constexpr std::array doubts{
      Why::loop_shortened,     Why::loop_at_max_memory,  Why::growth_open, Why::grows_when_idle,
      Why::grows_by_immortals, Why::growth_behind_blobs, Why::call_is_slow};
  for (CaseResult& result : cases) {
    if (std::ranges::any_of(result.unchecked,
                            [&](const Reason& why) { return contains(doubts, why.kind); }))
      add_once(result.facts, Fact::inconclusive);
  }
}

Run decide_suite(Run run, const std::vector<TestObservation>& tests) {
  run.cases = results_of(tests);
  run.findings = findings_of_tests(run.cases);
  TargetSummary& target = run.targets.front();
  std::set<std::string> files;
  for (const CaseResult& test : run.cases) files.insert(test.path);
  for (const std::string& file : files) target.paths.push_back({file, file, true});
  if (std::ranges::all_of(tests, [](auto& test) { return test.is_seen && !test.is_native; }))
    target.blind_spots.push_back({Why::no_native_call});
  return run;
}

}  // namespace

Run decide(Evidence evidence) {
  Run run = std::move(evidence.frame);
  if (is_of_a_program(run)) return decide_program(std::move(run), evidence.processes);
  if (is_suite(run)) return decide_suite(std::move(run), evidence.tests);
  std::vector<Candidate> candidates = candidates_in(evidence.cases);
  const std::map<FindingKey, Why> doubts = doubts_in(candidates, evidence.cases);
  run.cases.reserve(evidence.cases.size());
  std::vector<bool> is_decided;
  std::map<std::size_t, std::vector<Violation>> deep;
  for (CaseEvidence& known : evidence.cases) {
    if (!known.deep.empty()) deep[run.cases.size()] = known.deep;
    is_decided.push_back(known.is_decided);
    if (run.shard.count > 1 && !(known.first.result.violations.empty() && known.deep.empty()))
      run.evidence.push_back(known);
    const bool is_masked = known.reruns.empty() ? known.first.growth_is_masked
                                                : known.reruns.back().trial.growth_is_masked;
    CaseResult& result = run.cases.emplace_back(outline_of(std::move(known)));
    if (is_masked) add_once(result.unchecked, {Why::growth_behind_blobs});
  }
  evidence.cases = std::vector<CaseEvidence>();
  apply_candidates(std::move(candidates), doubts, is_decided, run);
  mark_unclear_ownership(run.cases);
  for (auto& [index, violations] : deep)
    add_deep_violations(run.cases[index], std::move(violations));
  mark_inconclusive_loops(run.cases);
  excuse_faults_of_one_side(run);
  run.findings = findings_of(run);
  return run;
}

Evidence evidence_of(Run run) {
  std::map<std::string, CaseEvidence> kept;
  for (CaseEvidence& known : std::exchange(run.evidence, {}))
    kept.emplace(known.first.result.id(), std::move(known));
  Evidence evidence;
  for (CaseResult& result : std::exchange(run.cases, {})) {
    const auto found = kept.find(result.id());
    evidence.cases.push_back(found != kept.end()
                                 ? std::move(found->second)
                                 : CaseEvidence{.first = {std::move(result)}, .is_decided = true});
  }
  run.findings.clear();
  evidence.frame = std::move(run);
  return evidence;
}

void add_cases(Evidence& whole, Evidence part) {
  add_scenarios(whole.frame, part.frame);
  if (whole.cases.empty()) std::swap(whole.cases, part.cases);
  std::ranges::move(part.cases, std::back_inserter(whole.cases));
}

std::vector<Violation> violations_in(const CaseEvidence& evidence) {
  std::vector<Violation> violations;
  if (evidence.first.result.violations.empty()) return violations;
  for (Candidate& candidate : candidates_in({evidence})) {
    if (candidate.standing == Standing::stands)
      violations.push_back(std::move(candidate.violation));
  }
  return violations;
}

}  // namespace lifetime
