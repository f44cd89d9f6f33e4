#pragma once

#include <deque>
#include <list>
#include <map>

#include "harness/model/task.hpp"
#include "harness/process/worker.hpp"

namespace lifetime {

/// A set of tasks for the pool.
struct Round {
  /// For the progress display.
  std::string activity;
  std::vector<Task> tasks;
  /// Each task runs alone in a fresh process, with stacks.
  bool thorough = false;
  /// Called once for each task that was run, by its index.
  std::function<void(std::size_t, const Observation&)> observed;
  /// Asked just before a task would be run.
  std::function<bool(std::size_t)> skips = [](std::size_t) { return false; };
};

/// The workers of one target. Its methods throw CannotCheck where the target cannot be used.
class Pool {
 public:
  Pool(const Launch& launch, const Settings& settings, const std::vector<Tensor>& tensors);

  /// Waits for the first worker to load the target. Empty if the run is interrupted.
  std::optional<Abilities> load();

  /// Goes on after a crash or a hang, until every task has been observed or the run is interrupted.
  void run(const Round& round);

  /// The meters that could not prove themselves, each with the reason.
  const std::map<std::string, std::string>& meters_off() const { return meters_off_; }

 private:
  using Indices = std::vector<std::size_t>;

  struct Slot {
    Slot(const Launch& launch, const Settings& settings, const std::string& tensors_message)
        : worker(launch, settings, tensors_message) {}

    Worker worker;
    Indices running;
  };

  int most_workers() const;
  void add_worker();
  void wait_for_news();
  void dispatch(const Round& round);
  void collect(const Round& round, const Indices& batch, const BatchOutcome& outcome);
  std::vector<Observation> sort_events(const BatchOutcome& outcome, std::size_t jobs);

  const Launch& launch_;
  Settings settings_;
  std::string tensors_message_;
  std::list<Slot> slots_;
  std::deque<Indices> queue_;
  std::size_t done_ = 0;
  int fruitless_batches_ = 0;
  bool has_run_a_case_ = false;
  std::map<std::string, std::string> meters_off_;
};

}  // namespace lifetime
