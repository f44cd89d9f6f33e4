#include "harness/run/inquiry/inquiry.hpp"

#include "harness/judge/trial.hpp"
#include "harness/run/inquiry/blame.hpp"
#include "harness/run/inquiry/confirmation.hpp"
#include "harness/run/inquiry/hang_filter.hpp"

namespace lifetime {

namespace {

/// Cases that failed in a process which an earlier one was allowed to corrupt, by their index.
using Tainted = std::map<std::size_t, Trial>;
using Faults = std::vector<std::pair<Clause, std::string>>;

Faults faults_in(const Trial& trial) {
  Faults faults;
  for (const Violation& violation : trial.result.violations)
    faults.emplace_back(violation.detail.kind, violation.function);
  return faults;
}

/// Damage shows as a crash or a hang, and illegal input may do anything.
bool may_stand_for_others(const Trial& trial) {
  const auto ends_it = [](Rule rule) { return rule == Rule::crash || rule == Rule::hang; };
  return trial.input == Legality::legal &&
         std::ranges::none_of(trial.result.violations, ends_it, &Violation::rule);
}

void run_alone(Executor& executor, const Round& first, const std::vector<std::size_t>& indices) {
  Round again{.activity = "running cases alone", .thorough = true};
  for (const std::size_t index : indices) again.tasks.push_back(first.tasks[index]);
  again.observed = [&](std::size_t index, const Observation& observation) {
    first.observed(indices[index], observation);
  };
  again.skips = [&](std::size_t index) { return first.skips(indices[index]); };
  executor.run(again);
}

/// Where one of them shows the same faults alone, those are no earlier case's doing.
void clear_taint(Executor& executor, const Round& first, Tainted& tainted,
                 std::vector<CaseEvidence>& cases) {
  std::map<Faults, std::size_t> examples;
  std::vector<std::size_t> alone;
  for (const auto& [index, trial] : tainted) {
    if (!may_stand_for_others(trial) || examples.emplace(faults_in(trial), index).second)
      alone.push_back(index);
  }
  run_alone(executor, first, alone);
  for (const std::size_t index : std::exchange(alone, {})) tainted.erase(index);
  for (auto& [index, trial] : tainted) {
    if (faults_in(cases[examples.at(faults_in(trial))].first) == faults_in(trial)) {
      cases[index].first = std::move(trial);
    } else {
      alone.push_back(index);
    }
  }
  run_alone(executor, first, alone);
}

}  // namespace

std::vector<CaseEvidence> run_first(Executor& executor, const std::vector<Task>& tasks,
                                    bool keep_timelines) {
  std::vector<CaseEvidence> cases;
  cases.reserve(tasks.size());
  for (const Task& task : tasks) cases.push_back({skipped_trial(task.subject, {Why::interrupted})});
  HangFilter hangs;
  Tainted tainted;
  Round round{"running cases", tasks};
  round.observed = [&](std::size_t index, const Observation& observation) {
    Trial trial = judge_trial(tasks[index].subject, observation, keep_timelines);
    if (observation.is_tainted && !trial.result.violations.empty()) {
      tainted.emplace(index, std::move(trial));
      return;
    }
    hangs.add(tasks[index].subject, trial.result);
    cases[index].first = std::move(trial);
  };
  round.skips = [&](std::size_t index) {
    const Reason reason = hangs.reason_to_skip(tasks[index].subject);
    if (!reason) return false;
    cases[index].first.result.reason = reason;
    cases[index].first.result.facts = {Fact::like_a_hang};
    return true;
  };
  executor.run(round);
  clear_taint(executor, round, tainted, cases);
  return cases;
}

void blame_and_confirm(const Inquiry& inquiry) {
  Confirmer confirmer(inquiry);
  // A cause that turns into a warning brings to light what it hid, which then needs both as well.
  for (bool is_open = true; is_open; is_open = confirmer.run_round()) assign_blame(inquiry);
}

}  // namespace lifetime
