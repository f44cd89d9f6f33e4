#include "harness/run/inquiry/inquiry.hpp"

#include "harness/judge/trial.hpp"
#include "harness/run/inquiry/blame.hpp"
#include "harness/run/inquiry/confirmation.hpp"
#include "harness/run/inquiry/hang_filter.hpp"

namespace lifetime {

std::vector<CaseEvidence> run_first(Executor& executor, const std::vector<Task>& tasks,
                                    bool keep_timelines) {
  std::vector<CaseEvidence> cases;
  cases.reserve(tasks.size());
  for (const Task& task : tasks) cases.push_back({skipped_trial(task.subject, {Why::interrupted})});
  HangFilter hangs;
  std::vector<std::size_t> tainted;
  Round round{"running cases", tasks};
  round.observed = [&](std::size_t index, const Observation& observation) {
    Trial trial = judge_trial(tasks[index].subject, observation, keep_timelines);
    if (observation.is_tainted && !trial.result.violations.empty()) {
      tainted.push_back(index);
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

  // What they showed may have been an earlier case's doing.
  Round again{.activity = "running cases alone", .thorough = true};
  for (const std::size_t index : tainted) again.tasks.push_back(tasks[index]);
  again.observed = [&](std::size_t index, const Observation& observation) {
    round.observed(tainted[index], observation);
  };
  again.skips = [&](std::size_t index) { return round.skips(tainted[index]); };
  executor.run(again);
  return cases;
}

void follow_leads(const Inquiry& inquiry) {
  Confirmer confirmer(inquiry);
  // A cause that turns into a warning brings to light what it hid, which then needs both as well.
  for (bool is_open = true; is_open; is_open = confirmer.run_round()) assign_blame(inquiry);
}

}  // namespace lifetime
