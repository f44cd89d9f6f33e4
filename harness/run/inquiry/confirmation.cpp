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
bool lacks_python_frames(const Lead& lead, const Trial& first) {
  return lead.violation.detail.kind == Clause::blocks_lost && first.result.loop;
}

}  // namespace

Confirmer::Leads Confirmer::next_to_confirm(const Cause& cause, Confirmation confirmation,
                                            const Leads& untried) {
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
    const Lead* greediest =
        std::ranges::max(untried, {}, [&](const Lead* lead) { return first_of(*lead).most_kept; });
    return first_of(*greediest).most_kept > 2 * held ? Leads{greediest} : Leads{};
  }
  const bool is_dear = cause.rule == Rule::hang || is_growth(cause.rule);
  const std::size_t wanted =
      std::min({is_dear ? 1 : tried.size() + 1, most_tries - tried.size(), untried.size()});
  return {untried.begin(), untried.begin() + static_cast<std::ptrdiff_t>(wanted)};
}

bool Confirmer::run_round() {
  const std::vector<Lead> leads = leads_in(inquiry_.evidence.cases);
  const std::map<Cause, Confirmation> confirmations = confirmations_of(leads);
  std::map<Cause, Leads> untried;
  for (const Lead& lead : leads) {
    const std::set<std::size_t>& tried = histories_[lead.cause].tried;
    const bool is_new = is_sighted(lead.violation)
                            ? tried.empty() && lacks_python_frames(lead, first_of(lead))
                            : lead.violation.confirmation == Confirmation::not_tried &&
                                  !tried.contains(lead.case_index);
    if (lead.standing == Standing::stands && is_new) untried[lead.cause].push_back(&lead);
  }
  Leads to_confirm;
  Leads to_sweep;
  for (auto& [cause, candidates] : untried) {
    std::ranges::sort(candidates, {}, [&](const Lead* lead) {
      // A suspect that has outlasted a full cache is the likeliest.
      const std::vector<Rerun>& reruns = inquiry_.evidence.cases[lead->case_index].reruns;
      const bool has_outlasted =
          is_growth(lead->cause.rule) && !reruns.empty() &&
          reruns.back().trial.result.loop.value_or(Loop{}).length == LoopLength::confirming;
      return std::tuple(!has_outlasted, lead->violation.odd_input,
                        scenarios_.size_of(first_of(*lead).result));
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
      to_sweep.insert(to_sweep.end(), candidates.begin(), candidates.end());
      continue;
    }
    for (const Lead* lead : next_to_confirm(cause, confirmation, candidates)) {
      history.tried.insert(lead->case_index);
      to_confirm.push_back(lead);
    }
  }
  run({.activity = "confirming", .thorough = true}, to_confirm);
  run({.activity = "running suspects behind full caches", .outlasts_caches = true}, to_sweep);
  return !to_confirm.empty() || !to_sweep.empty();
}

void Confirmer::run(Round round, const Leads& leads) {
  for (const Lead* lead : leads) {
    Task& task = round.tasks.emplace_back(inquiry_.tasks[lead->case_index]);
    task.snapshot = Snapshot::none;
    if (round.thorough) task.loop = loop_to_confirm(task, lead->violation);
  }
  round.observed = [&](std::size_t index, const Observation& observation) {
    const Lead& lead = *leads[index];
    inquiry_.evidence.cases[lead.case_index].reruns.push_back(
        {round.thorough ? std::optional(lead.cause.rule) : std::nullopt,
         judge_trial(round.tasks[index].subject, observation)});
  };
  if (!leads.empty()) inquiry_.executor.run(round);
}

}  // namespace lifetime
