#pragma once

#include <map>

#include "harness/run/executor/executor.hpp"

namespace lifetime {

/// Before the cases of a check or a user's function run, it has their calls made for snapshots,
/// once for each set of arguments. The snapshot's meters take the heap over, so that needs other
/// processes. What they see becomes a part of each case's observation.
class SnapshotExecutor : public Executor {
 public:
  /// No snapshot can be taken under a tool or a debugger.
  SnapshotExecutor(Executor& inner, bool can_take_snapshots)
      : inner_(inner), can_take_snapshots_(can_take_snapshots) {}

  void run(const Round& round) override;

 private:
  /// The importer, the tensor, the import's manner, and whether only the carrier is called.
  using Call = std::tuple<int, std::string, Manner, bool>;

  struct Outcome {
    std::vector<Sighting> sightings;
    std::vector<Reason> unchecked;
    /// Why the case must not run: its call would corrupt the process.
    Reason obstacle;
    bool was_refused = false;
  };

  /// How the last calls of one function have ended.
  struct Streak {
    int bad_endings = 0;
    bool corrupts = false;
  };

  void take_snapshots(const std::vector<Task>& tasks);
  void take_in(const Task& task, const Observation& observation, Outcome& outcome);
  const Outcome& outcome_of(const Task& task, const Step& import) const;
  /// That of the first of the task's calls that keeps it from running, or null.
  const Outcome* obstacle_of(const Task& task) const;
  Observation with_snapshot(const Task& task, Observation observation) const;

  Executor& inner_;
  bool can_take_snapshots_;
  std::map<Call, Outcome> outcomes_;
  std::map<std::pair<int, bool>, Streak> streaks_;
};

}  // namespace lifetime
