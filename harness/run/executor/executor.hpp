#pragma once

#include <functional>

#include "harness/model/observation.hpp"
#include "harness/model/task.hpp"

namespace lifetime {

/// A set of tasks to run.
struct Round {
  /// For the progress display.
  std::string activity;
  std::vector<Task> tasks;
  /// Each task runs alone in a fresh process, with stacks.
  bool thorough = false;
  /// In each process, the first loop that grows goes on until the target's caches are full.
  bool outlasts_caches = false;
  /// Called once for each task that was run, by its index.
  std::function<void(std::size_t, const Observation&)> observed;
  /// Asked just before a task would be run.
  std::function<bool(std::size_t)> skips = [](std::size_t) { return false; };
};

/// Takes tasks and gives observations. `Pool` does that with processes; the unit tests have one
/// that follows a script.
class Executor {
 public:
  virtual ~Executor() = default;

  /// Goes on after a crash or a hang, until every task has been observed or the run is interrupted.
  virtual void run(const Round& round) = 0;
};

}  // namespace lifetime
