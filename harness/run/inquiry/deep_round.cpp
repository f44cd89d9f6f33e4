#include "harness/run/inquiry/deep_round.hpp"

#include <map>

#include "harness/judge/sightings.hpp"
#include "harness/judge/trial.hpp"
#include "harness/run/explore/generator.hpp"
#include "harness/run/wire/suite_journal.hpp"

namespace lifetime {
namespace {

using EntryKey = std::pair<Role, std::string>;

EntryKey entry_of(const Case& subject) {
  return {role_of(*subject.lifecycle), id_of(subject.entry())};
}

/// For each entry, the index of a plain case that has run to its end.
std::map<EntryKey, std::size_t> first_cases(const std::vector<Task>& tasks,
                                            const std::vector<CaseEvidence>& cases) {
  const auto ends_it = [](Rule rule) { return rule == Rule::crash || rule == Rule::hang; };
  std::map<EntryKey, std::size_t> firsts;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    const Case& subject = tasks[index].subject;
    const CaseResult& result = cases[index].first.result;
    if (tasks[index].snapshot == Snapshot::too && result.status != Status::skipped &&
        (!subject.arguments || subject.arguments->variations.empty()) &&
        std::ranges::none_of(result.violations, ends_it, &Violation::rule))
      firsts.emplace(entry_of(subject), index);
  }
  return firsts;
}

void add_twins_sightings(const Observation& observation, const Case& check, CaseEvidence& evidence,
                         TwinTally& tally) {
  std::vector<Sighting> sightings;
  for (const Event& event : observation.events) {
    if (event.kind == EventKind::unchecked)
      add_once(evidence.first.result.unchecked, event.statement<Why>());
    if (event.kind == EventKind::twins_counted) tally.add(decode_suite_entry(event.text).twins);
    if (event.kind != EventKind::sighted) continue;
    Sighting& sighting = sightings.emplace_back(decode_sighting(event.text));
    // A check is its own script.
    sighting.script.clear();
    if (!sighting.when.empty()) sighting.when = text("in {}: {}", sighting.function, sighting.when);
  }
  if (observation.ending != Ending::finished)
    add_once(evidence.first.result.unchecked, {Why::snapshot_cut_short});
  std::erase_if(sightings, [&](const Sighting& sighting) {
    const Rule rule = sighting.kind == Sight::surplus ? Rule::owner_leak : Rule::stolen_reference;
    return only_gives_a_line(sighting) &&
           std::ranges::count(evidence.first.result.violations, rule, &Violation::rule) == 0;
  });
  for (const Sighting& sighting : plainest_first(std::move(sightings)))
    add_sighting(evidence.deep, sighting, check.entry().function);
}

Depth give_checks_twins(Executor& executor, const std::vector<Task>& tasks,
                        std::vector<CaseEvidence>& cases) {
  Round round{.activity = "trying calls in twins", .thorough = true};
  std::vector<std::size_t> indices;
  for (const auto& [entry, index] : first_cases(tasks, cases)) {
    round.tasks.push_back({tasks[index].subject, LoopLength::none, Snapshot::with_twins});
    indices.push_back(index);
  }
  TwinTally tally;
  round.observed = [&](std::size_t place, const Observation& observation) {
    add_twins_sightings(observation, round.tasks[place].subject, cases[indices[place]], tally);
  };
  executor.run(round);
  return tally.depth({});
}

/// A snapshot cannot tell whether a tensor is released once, so these runs have the ledger.
Depth fail_allocations(Executor& executor, const std::vector<Task>& tasks,
                       const std::vector<Tensor>& tensors, std::vector<CaseEvidence>& cases) {
  const std::map<EntryKey, std::size_t> firsts = first_cases(tasks, cases);
  Depth depth;
  if (firsts.empty()) return depth;
  const auto take_in = [&](const Task& task, int allocation, const Observation& observation) {
    Trial trial = judge_trial(task.subject, observation);
    ++depth.sites, ++depth.failed_sites;
    depth.aborts += contains(trial.result.facts, Fact::aborted) ? 1 : 0;
    CaseEvidence& evidence = cases[firsts.at(entry_of(task.subject))];
    const char* call =
        has_verb(*task.subject.lifecycle, Verb::export_tensor) ? "an export" : "an import";
    for (Violation& violation : violations_in({std::move(trial)})) {
      const auto is_it = [&](const Violation& known) {
        return known.rule == violation.rule && known.function == violation.function;
      };
      const auto shows_it = [&](const CaseEvidence& other) {
        return std::ranges::any_of(other.first.result.violations, is_it);
      };
      if (std::ranges::any_of(evidence.deep, is_it) || std::ranges::any_of(cases, shows_it))
        continue;
      violation.severity = Severity::warning;
      violation.is_deep = true;
      violation.when = text("allocation {} of {} fails", allocation, call);
      evidence.deep.push_back(std::move(violation));
    }
  };
  const auto run_alone = [&](std::vector<Task> some, int allocation,
                             const SweepObserver& observed) {
    Round round{.activity = "failing allocations", .tasks = std::move(some), .thorough = true};
    for (Task& task : round.tasks) task.loop = LoopLength::none;
    std::map<std::size_t, Observation> in_order;
    round.skips = [&](std::size_t index) {
      return !firsts.contains(entry_of(round.tasks[index].subject));
    };
    round.observed = [&](std::size_t index, const Observation& observation) {
      in_order.emplace(index, observation);
    };
    executor.run(round);
    for (const auto& [index, observation] : in_order) {
      observed(index, observation);
      if (observation.has(EventKind::allocation_failed))
        take_in(round.tasks[index], allocation, observation);
    }
  };
  Generator(*tasks.front().subject.target, tensors, 0).sweep_allocations(run_alone);
  return depth;
}

}  // namespace

Depth run_deep_round(Executor& executor, const std::vector<Task>& tasks,
                     const std::vector<Tensor>& tensors, std::vector<CaseEvidence>& cases) {
  if (tasks.empty()) return {};
  const Abilities& target = *tasks.front().subject.target;
  if (!target.has_snapshots)
    throw CannotCheck("--deep needs a Python or native target, and neither a pair nor --under");
  return has_checks(target) ? give_checks_twins(executor, tasks, cases)
                            : fail_allocations(executor, tasks, tensors, cases);
}

}  // namespace lifetime
