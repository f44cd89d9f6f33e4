#include "harness/run/executor/snapshot_executor.hpp"

#include <algorithm>
#include <map>

#include "harness/run/wire/suite_journal.hpp"

namespace lifetime {
namespace {

/// Each such ending costs a process whose meters have to start anew.
constexpr int most_bad_endings = 4;

Event unchecked_event(Why why) {
  return {.kind = EventKind::unchecked, .code = static_cast<std::uint8_t>(why)};
}

bool was_left_to_the_snapshot(const Observation& first) {
  return std::ranges::any_of(first.events, [](const Event& event) {
    return event.kind == EventKind::given_up &&
           event.statement<Why>().kind == Why::too_slow_to_vary;
  });
}

Observation joined(Observation first, std::optional<Observation> snapshot) {
  if (!snapshot) {
    first.events.push_back(unchecked_event(Why::snapshot_cut_short));
    return first;
  }
  const bool is_whole =
      snapshot->ending == Ending::finished && !snapshot->has(EventKind::unchecked);
  if (was_left_to_the_snapshot(first) && snapshot->has(EventKind::step_begun)) {
    snapshot->has_snapshot = is_whole;
    snapshot->events.push_back(unchecked_event(Why::call_is_slow));
    return std::move(*snapshot);
  }
  // The cases share a process for their snapshots, and one may have upset another.
  const bool is_upset =
      snapshot->has(EventKind::step_refused) && !first.has(EventKind::step_refused);
  std::ranges::copy_if(snapshot->events, std::back_inserter(first.events),
                       [](const Event& event) { return event.kind == EventKind::unchecked; });
  if (first.ending == Ending::finished && snapshot->ending != Ending::finished) {
    first.events.push_back(unchecked_event(Why::snapshot_cut_short));
  } else if (first.ending == Ending::finished && is_upset) {
    first.events.push_back(unchecked_event(Why::refused_in_snapshot));
  }
  first.has_snapshot = is_whole && !is_upset;
  first.sightings = std::move(snapshot->sightings);
  return first;
}

/// The snapshots run beside the cases, until one ends badly or a case hangs. The rest then wait
/// for the cases, which show what else would end so.
class RoundWithSnapshots {
 public:
  explicit RoundWithSnapshots(const Round& round) : round_(round) {}

  void run(Executor& executor) {
    Round both = round_;
    for (std::size_t index = 0; index < round_.tasks.size(); ++index) {
      if (round_.tasks[index].snapshot == Snapshot::too) add_snapshot_task(both, index);
    }
    const std::size_t cases = round_.tasks.size();
    both.observed = [&](std::size_t index, const Observation& observation) {
      index < cases ? take_first(index, observation) : take_snapshot(index - cases, observation);
    };
    both.skips = [&](std::size_t index) {
      return index < cases ? round_.skips(index) : has_ended_badly_;
    };
    executor.run(both);
    if (has_ended_badly_ && !firsts_.empty()) run_the_rest(executor);
    for (auto& [index, first] : firsts_) round_.observed(index, joined(std::move(first), {}));
  }

 private:
  using Function = std::tuple<int, int, bool>;

  Function function_of(std::size_t index) const {
    const Task& task = round_.tasks[index];
    return {task.subject.importer, task.subject.exporter, task.carrier_only};
  }

  void add_snapshot_task(Round& round, std::size_t index) {
    const Task& task = round_.tasks[index];
    round.tasks.push_back({task.subject, LoopLength::none, Snapshot::only, task.carrier_only});
    origins_.push_back(index);
  }

  void run_the_rest(Executor& executor) {
    Round rest{.activity = "taking snapshots", .thorough = round_.thorough};
    origins_.clear();
    std::map<Function, int> crashes;
    for (const auto& [index, first] : firsts_) {
      // A theft may be behind a crash, which one case is enough to show.
      if (first.ending == Ending::finished || ++crashes[function_of(index)] == 1)
        add_snapshot_task(rest, index);
    }
    rest.observed = [&](std::size_t place, const Observation& seen) { take_snapshot(place, seen); };
    rest.skips = [&](std::size_t place) {
      return bad_endings_[function_of(origins_[place])] >= most_bad_endings;
    };
    executor.run(rest);
  }

  void take_first(std::size_t index, const Observation& observation) {
    has_ended_badly_ = has_ended_badly_ || observation.ending == Ending::hung;
    if (round_.tasks[index].snapshot != Snapshot::too || observation.ending == Ending::hung)
      return round_.observed(index, observation);
    if (auto snapshot = snapshots_.extract(index))
      return round_.observed(index, joined(observation, std::move(snapshot.mapped())));
    firsts_.emplace(index, observation);
  }

  void take_snapshot(std::size_t place, Observation observation) {
    const std::size_t index = origins_[place];
    for (const Event& event : observation.events) {
      if (event.kind == EventKind::sighted)
        observation.sightings.push_back(decode_sighting(event.text));
    }
    int& bad_endings = bad_endings_[function_of(index)];
    if (observation.ending != Ending::finished ||
        std::ranges::any_of(observation.sightings, corrupts)) {
      has_ended_badly_ = true;
      // A hang takes as long as very many calls.
      bad_endings += observation.ending == Ending::hung ? most_bad_endings : 1;
    } else if (bad_endings < most_bad_endings) {
      bad_endings = 0;
    }
    if (auto first = firsts_.extract(index))
      return round_.observed(index, joined(std::move(first.mapped()), std::move(observation)));
    snapshots_.emplace(index, std::move(observation));
  }

  const Round& round_;
  /// For each snapshot task: the index of its case.
  std::vector<std::size_t> origins_;
  /// Those that wait for their other half.
  std::map<std::size_t, Observation> firsts_;
  std::map<std::size_t, Observation> snapshots_;
  /// In a row.
  std::map<Function, int> bad_endings_;
  bool has_ended_badly_ = false;
};

}  // namespace

void SnapshotExecutor::run(const Round& round) {
  if (std::ranges::count(round.tasks, Snapshot::too, &Task::snapshot) == 0)
    return inner_.run(round);
  RoundWithSnapshots(round).run(inner_);
}

}  // namespace lifetime
