#pragma once

#include <poll.h>

#include <memory>

#include "harness/run/executor/process.hpp"
#include "harness/run/wire/journal.hpp"

namespace lifetime {

/// What a batch left behind.
struct BatchOutcome {
  std::vector<std::pair<int, Event>> events;
  /// The job that was running at the end, or no_job.
  int last_job = no_job;
  /// How its process ended, as the observation of that job, without events.
  Observation end;
};

/// The runner's end of one worker. Nothing here blocks: `advance` takes whatever has happened.
class Worker {
 public:
  enum class State : std::uint8_t { loading, idle, busy, gone };

  Worker(const Launch& launch, const Settings& settings, const std::string& tensors_message);

  State state() const { return state_; }
  const Greeting& greeting() const { return greeting_; }

  void start(const Batch& batch);

  /// Returns the outcome when the batch has ended. Throws CannotCheck if the target did not load.
  std::optional<BatchOutcome> advance();

  /// Ends the batch now, and returns what it has recorded.
  BatchOutcome abort();

  /// How many of the batch's jobs are behind it.
  std::size_t jobs_done() const;

  void add_descriptors(std::vector<pollfd>& descriptors) const;

 private:
  void advance_loading();
  void watch_batch();
  bool was_killed_for_memory(int wait_status) const;
  void signal_batch(int signal) const;
  BatchOutcome outcome(int wait_status);
  Seconds quiet_time() const { return std::chrono::steady_clock::now() - last_sign_of_life_; }

  const Settings& settings_;
  std::string hint_;
  std::int64_t kills_before_;
  Journal journal_;
  Channel channel_;
  std::unique_ptr<Process> process_;
  State state_ = State::loading;
  Greeting greeting_;
  std::chrono::steady_clock::time_point last_sign_of_life_;
  std::uint64_t last_heartbeat_ = 0;
  /// Set once the runner has decided to end the batch.
  Ending forced_ending_ = Ending::finished;
};

}  // namespace lifetime
