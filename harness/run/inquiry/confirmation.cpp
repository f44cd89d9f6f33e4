#include "harness/run/inquiry/confirmation.hpp"

#include "harness/judge/trial.hpp"
#include "harness/run/plan/plan.hpp"

namespace lifetime {
namespace {

constexpr std::size_t most_tries = 6;

LoopLength loop_to_confirm(const Task& task, const Violation& violation) {
  // A built-in lifecycle that only reads is not looped at first, since a loop would not read.
  const Lifecycle& lifecycle = *task.subject.lifecycle;
  const bool may_fill_a_cache = keeps_something(violation.rule) && lifecycle.since > 0 &&
                                has_verb(lifecycle, Verb::read) &&
                                !has_verb(lifecycle, Verb::mutate) && can_be_looped(task.subject);
  if (task.loop == LoopLength::none && !may_fill_a_cache) return LoopLength::none;
  if (is_sighted(violation)) return LoopLength::screen;
  if (is_growth(violation.rule)) return LoopLength::confirming;
  if (!keeps_something(violation.rule))
    return violation.in_loop ? LoopLength::full : LoopLength::none;
  // What is kept may be in a large cache. A loop that lends nothing cannot fill one.
  if (has_verb(*task.subject.lifecycle, Verb::repeat) && !violation.in_loop)
    return LoopLength::full;
  return task.loop == LoopLength::soak ? LoopLength::soak : LoopLength::confirming;
}

/// A short loop gives a loss that is proved already its whole stack.
bool lacks_python_frames(const Candidate& candidate, const Trial& first) {
  return candidate.violation.detail.kind == Clause::blocks_lost && first.result.loop;
}

}  // namespace

Confirmer::Candidates Confirmer::next_to_confirm(const FindingKey& cause, Confirmation confirmation,
                                                 const Candidates& untried) {
  const std::set<std::size_t>& tried = histories_[cause].tried;
  if (!untried.empty() && is_sighted(untried.front()->violation)) return {untried.front()};
  if (confirmation == Confirmation::repeated || tried.size() >= most_tries || untried.empty())
    return {};
  if (confirmation == Confirmation::bounded) {
    // A cache explains only the cases that kept no more than it holds.
    std::int64_t held = 1;
    for (const std::size_t index : tried) {
      const CaseEvidence& evidence = inquiry_.evidence.cases[index];
      held = std::max(held, evidence.first.most_kept);
      for (const Rerun& rerun : evidence.reruns) held = std::max(held, rerun.trial.most_kept);
    }
    const Candidate* greediest = std::ranges::max(
        untried, {}, [&](const Candidate* candidate) { return first_of(*candidate).most_kept; });
    return first_of(*greediest).most_kept > 2 * held ? Candidates{greediest} : Candidates{};
  }
  const bool is_dear = cause.rule == Rule::hang || is_growth(cause.rule);
  const std::size_t wanted =
      std::min({is_dear ? 1 : tried.size() + 1, most_tries - tried.size(), untried.size()});
  return {untried.begin(), untried.begin() + static_cast<std::ptrdiff_t>(wanted)};
}

bool Confirmer::run_round() {
  const std::vector<Candidate> candidates = candidates_in(inquiry_.evidence.cases);
  const std::map<FindingKey, Confirmation> confirmations = confirmations_of(candidates);
  std::map<FindingKey, Candidates> untried;
  for (const Candidate& candidate : candidates) {
    const std::set<std::size_t>& tried = histories_[candidate.key].tried;
    const bool is_new = is_sighted(candidate.violation)
                            ? tried.empty() && lacks_python_frames(candidate, first_of(candidate))
                            : candidate.violation.confirmation == Confirmation::not_tried &&
                                  !tried.contains(candidate.case_index);
    if (candidate.standing == Standing::stands && is_new)
      untried[candidate.key].push_back(&candidate);
  }
  Candidates to_confirm;
  Candidates to_sweep;
  for (auto& [cause, waiting] : untried) {
    std::ranges::sort(waiting, {}, [&](const Candidate* candidate) {
      // A suspect that has outlasted a full cache is the likeliest.
      const std::vector<Rerun>& reruns = inquiry_.evidence.cases[candidate->case_index].reruns;
      const bool has_outlasted =
          is_growth(candidate->key.rule) && !reruns.empty() &&
          reruns.back().trial.result.loop.value_or(Loop{}).length == LoopLength::confirming;
      return std::tuple(!has_outlasted, candidate->violation.odd_input,
                        scenarios_.size_of(first_of(*candidate).result));
    });
    History& history = histories_[cause];
    const Confirmation confirmation = confirmations.at(cause);
    // A background thread would make every other case look the same.
    const auto grew_when_idle = [&](std::size_t index) {
      return inquiry_.evidence.cases[index].grew_when_idle();
    };
    if (is_growth(cause.rule) && std::ranges::any_of(history.tried, grew_when_idle)) continue;
    if (is_growth(cause.rule) && confirmation == Confirmation::not_tried &&
        history.tried.size() > history.tried_before_sweep) {
      // The smallest suspect was a cache that filled. That may explain the others, or hide a leak.
      history.tried_before_sweep = history.tried.size();
      to_sweep.insert(to_sweep.end(), waiting.begin(), waiting.end());
      continue;
    }
    for (const Candidate* candidate : next_to_confirm(cause, confirmation, waiting)) {
      history.tried.insert(candidate->case_index);
      to_confirm.push_back(candidate);
    }
  }
  run({.activity = "confirming", .thorough = true}, to_confirm);
  run({.activity = "running suspects behind full caches", .outlasts_caches = true}, to_sweep);
  return !to_confirm.empty() || !to_sweep.empty();
}

void Confirmer::run(Round round, const Candidates& candidates) {
  for (const Candidate* candidate : candidates) {
    Task& task = round.tasks.emplace_back(inquiry_.tasks[candidate->case_index]);
    task.snapshot = Snapshot::none;
    if (round.thorough) task.loop = loop_to_confirm(task, candidate->violation);
  }
  round.observed = [&](std::size_t index, const Observation& observation) {
    const Candidate& candidate = *candidates[index];
    inquiry_.evidence.cases[candidate.case_index].reruns.push_back(
        {round.thorough ? std::optional(candidate.key.rule) : std::nullopt,
         judge_trial(round.tasks[index].subject, observation)});
  };
  if (!candidates.empty()) inquiry_.executor.run(round);
}

}  // namespace lifetime
