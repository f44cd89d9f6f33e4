#include "harness/run/inquiry/stopwatch.hpp"

#include "harness/judge/trial.hpp"
#include "harness/run/plan/plan.hpp"

namespace lifetime {
namespace {

/// The lifecycles that repeat one exchange and nothing else, on one small tensor or the user's.
Catalogue timed_part(Catalogue catalogue, const Launch& launch) {
  const Strings timed{"drop", "export-repeated", "own-export-repeated"};
  std::erase_if(catalogue.lifecycles,
                [&](const Lifecycle& other) { return !contains(timed, other.name); });
  std::erase_if(catalogue.tensors,
                [](const Tensor& other) { return !contains(other.groups, "one"); });
  if (!launch.tensors.empty()) catalogue.tensors = launch.tensors;
  return catalogue;
}

}  // namespace

Stopwatch::Stopwatch(Launch launch, Catalogue catalogue, const Settings& settings)
    : launch_(std::move(launch)),
      catalogue_(timed_part(std::move(catalogue), launch_)),
      pool_(launch_, settings, catalogue_.tensors),
      target_(pool_.load().value_or(Abilities{})),
      tasks_(plan_cases(target_, catalogue_).tasks) {
  // Exports are timed on the target's own memory, if it can make a tensor.
  if (!contains(target_.verbs, Verb::make)) return;
  std::erase_if(tasks_,
                [](const Task& task) { return task.subject.lifecycle->name == "export-repeated"; });
}

Timing Stopwatch::time(Task task, std::int64_t exchanges) {
  task.loop = LoopLength::none;
  task.snapshot = Snapshot::none;
  task.timed_turns = exchanges;
  Timing timing{.obstacle = Reason{Why::interrupted}};
  Round round{"timing", {task}};
  round.observed = [&](std::size_t, const Observation& observation) {
    const CaseResult result = judge_trial(task.subject, observation).result;
    timing.obstacle =
        result.violations.empty() ? Remark(result.reason) : result.violations.front().detail;
    for (const Event& event : observation.events) {
      if (event.kind == EventKind::allocations_counted)
        timing.allocations = static_cast<double>(event.value) / counted_turns;
      if (event.kind != EventKind::timed) continue;
      timing.time = std::chrono::nanoseconds(event.value);
      // A fault that did not keep it from looping is `run`'s to report.
      if (!contains(result.facts, Fact::refused)) timing.obstacle.reset();
    }
  };
  pool_.run(round);
  return timing;
}

}  // namespace lifetime
