#pragma once

#include <deque>
#include <list>
#include <map>

#include "harness/model/task.hpp"
#include "harness/run/executor/executor.hpp"
#include "harness/run/executor/worker.hpp"

namespace lifetime {

/// The workers of one target. Its methods throw CannotCheck where the target cannot be used.
class Pool : public Executor {
 public:
  Pool(const Launch& launch, const Settings& settings, const std::vector<Tensor>& tensors);

  /// Waits for the first worker to load the target. Empty if the run is interrupted.
  std::optional<Abilities> load();

  void run(const Round& round) override;

  /// The meters that could not prove themselves, each with the reason.
  const std::map<Meter, Reason>& meters_off() const { return meters_off_; }
  /// What the others could not see.
  const std::vector<Reason>& blind_spots() const { return blind_spots_; }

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
  std::vector<Observation> sort_events(const BatchOutcome& outcome, std::size_t jobs,
                                       bool is_self_test);

  const Launch& launch_;
  Settings settings_;
  std::string tensors_message_;
  std::list<Slot> slots_;
  std::deque<Indices> queue_;
  std::size_t done_ = 0;
  int fruitless_batches_ = 0;
  bool has_run_a_case_ = false;
  bool forks_ = true;
  std::map<Meter, Reason> meters_off_;
  std::vector<Reason> blind_spots_;
};

}  // namespace lifetime
