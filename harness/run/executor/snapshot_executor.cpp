#include "harness/run/executor/snapshot_executor.hpp"

#include <algorithm>
#include <deque>

#include "harness/model/step_parser.hpp"
#include "harness/run/wire/suite_journal.hpp"

namespace lifetime {
namespace {

/// Each such ending costs a process whose meters have to start anew.
constexpr int most_bad_endings = 4;

bool calls_users_code(const Task& task) {
  const Case& subject = task.subject;
  return subject.importer != no_entry && subject.target->importers[subject.importer].opaque;
}

/// The steps that lend arguments which can be lent again.
std::vector<Step> imports_in(const Task& task) {
  std::vector<Step> imports;
  if (!calls_users_code(task)) return imports;
  for (const Step& step : task.subject.lifecycle->steps) {
    const MannerInfo* how = find_manner(step.verb, step.manner);
    if (step.verb == Verb::import_blob && !(how && how->is_never_looped)) imports.push_back(step);
  }
  return imports;
}

auto call_in(const Task& task, const Step& import) {
  const Tensor tensor = tensor_named(import.tensor, *task.subject.tensor);
  return std::tuple(task.subject.importer, tensor.name + describe(tensor), import.manner,
                    task.carrier_only);
}

/// All is dropped last, so that a result which dangles does no harm here.
Lifecycle calls_with(Manner manner, bool is_a_check) {
  const std::string how = manner == Manner::plain ? "" : " " + name_of(manner);
  Strings steps{"first = import" + how, "second = call first", "drop second", "drop first"};
  if (is_a_check) {
    steps.insert(steps.begin() + 2,
                 {"third = call second", "fourth = call third", "drop fourth", "drop third"});
  }
  return parse_steps(steps);
}

/// The cases that are about what a call loses. The others are about what a result outlives.
bool looks_for_losses(const Lifecycle& lifecycle) {
  return lifecycle.loop != LoopLength::none && !has_manner(lifecycle, Manner::on_threads);
}

Event event_with(EventKind kind, const Reason& reason) {
  return {
      .kind = kind, .text = packed(reason.fields), .code = static_cast<std::uint8_t>(reason.kind)};
}

}  // namespace

void SnapshotExecutor::run(const Round& round) {
  if (!can_take_snapshots_ || std::ranges::none_of(round.tasks, calls_users_code))
    return inner_.run(round);
  take_snapshots(round.tasks);
  Round cases = round;
  cases.observed = [&](std::size_t index, const Observation& observation) {
    round.observed(index, with_snapshot(round.tasks[index], observation));
  };
  cases.skips = [&](std::size_t index) {
    const Outcome* blocked = obstacle_of(round.tasks[index]);
    if (!blocked) return round.skips(index);
    round.observed(index, {.events = {{EventKind::case_begun},
                                      event_with(EventKind::given_up, blocked->obstacle)},
                           .sightings = blocked->sightings});
    return true;
  };
  inner_.run(cases);
}

void SnapshotExecutor::take_snapshots(const std::vector<Task>& tasks) {
  Round round{.activity = "taking snapshots", .takes_snapshots = true};
  std::deque<Tensor> tensors;
  std::map<Manner, std::shared_ptr<const Lifecycle>> lifecycles;
  std::vector<Outcome*> outcomes;
  for (const Task& task : tasks) {
    for (const Step& import : imports_in(task)) {
      const auto [place, is_new] = outcomes_.try_emplace(
          call_in(task, import), Outcome{.unchecked = {{Why::snapshot_cut_short}}});
      if (!is_new) continue;
      outcomes.push_back(&place->second);
      Case& call =
          round.tasks.emplace_back(task.subject, LoopLength::none, task.carrier_only).subject;
      auto& lifecycle = lifecycles[import.manner];
      if (!lifecycle)
        lifecycle =
            std::make_shared<Lifecycle>(calls_with(import.manner, has_checks(*call.target)));
      call.lifecycle = lifecycle;
      call.tensor = &tensors.emplace_back(tensor_named(import.tensor, *call.tensor));
    }
  }
  round.observed = [&](std::size_t index, const Observation& observation) {
    take_in(round.tasks[index], observation, *outcomes[index]);
  };
  round.skips = [&](std::size_t index) {
    const Task& task = round.tasks[index];
    const Streak& streak = streaks_[{task.subject.importer, task.carrier_only}];
    if (streak.bad_endings < most_bad_endings) return false;
    if (streak.corrupts) outcomes[index]->obstacle = {Why::like_a_corrupting_call};
    return true;
  };
  if (!round.tasks.empty()) inner_.run(round);
}

void SnapshotExecutor::take_in(const Task& task, const Observation& observation, Outcome& outcome) {
  if (observation.ending == Ending::finished) outcome.unchecked.clear();
  for (const Event& event : observation.events) {
    if (event.kind == EventKind::sighted) outcome.sightings.push_back(decode_sighting(event.text));
    if (event.kind == EventKind::step_refused) outcome.was_refused = true;
    if (event.kind == EventKind::unchecked) add_once(outcome.unchecked, event.statement<Why>());
  }
  // The guarded run says more of a second free than the snapshot does, and nothing of a theft.
  if (std::ranges::count(outcome.sightings, Sight::stolen, &Sighting::kind) > 0)
    outcome.obstacle = {Why::call_corrupts};

  Streak& streak = streaks_[{task.subject.importer, task.carrier_only}];
  const bool has_ended_well =
      observation.ending == Ending::finished && std::ranges::none_of(outcome.sightings, corrupts);
  // A hang takes as long as very many calls, and what corrupts as it is written needs no variation.
  const bool is_enough =
      observation.ending == Ending::hung || (outcome.obstacle && is_example(*task.subject.tensor));
  const int weight = is_enough ? most_bad_endings : 1;
  if (streak.bad_endings >= most_bad_endings) return;
  streak = {has_ended_well ? 0 : streak.bad_endings + weight, static_cast<bool>(outcome.obstacle)};
}

const SnapshotExecutor::Outcome& SnapshotExecutor::outcome_of(const Task& task,
                                                              const Step& import) const {
  return outcomes_.at(call_in(task, import));
}

const SnapshotExecutor::Outcome* SnapshotExecutor::obstacle_of(const Task& task) const {
  // Which variations another worker had got to by then is chance.
  static const Outcome spared{.obstacle = {Why::like_a_corrupting_call}};
  if (!task.subject.tensor->variations.empty()) {
    const auto examples = outcomes_.find(call_in(task, {.tensor = std::string(example)}));
    if (examples != outcomes_.end() && examples->second.obstacle) return &spared;
  }
  for (const Step& import : imports_in(task)) {
    if (const Outcome& outcome = outcome_of(task, import); outcome.obstacle) return &outcome;
  }
  return nullptr;
}

Observation SnapshotExecutor::with_snapshot(const Task& task, Observation observation) const {
  for (const Step& import : imports_in(task)) {
    const Outcome& outcome = outcome_of(task, import);
    if (!import.tensor.empty() || !looks_for_losses(*task.subject.lifecycle) ||
        observation.has_snapshot) {
      std::ranges::copy_if(outcome.sightings, std::back_inserter(observation.sightings), corrupts);
      continue;
    }
    std::vector<Reason> unchecked = outcome.unchecked;
    // Checks share a process for their snapshots, and one may have upset another.
    if (outcome.was_refused && observation.ending == Ending::finished &&
        std::ranges::count(observation.events, EventKind::step_refused, &Event::kind) == 0)
      unchecked.push_back({Why::refused_in_snapshot});
    observation.has_snapshot = unchecked.empty();
    std::ranges::copy(outcome.sightings, std::back_inserter(observation.sightings));
    for (const Reason& why : unchecked)
      observation.events.push_back(event_with(EventKind::unchecked, why));
  }
  return observation;
}

}  // namespace lifetime
