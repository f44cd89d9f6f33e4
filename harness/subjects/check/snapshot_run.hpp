#pragma once

#include <deque>
#include <map>

#include "harness/hosts/settling.hpp"
#include "harness/subjects/interpreter.hpp"

namespace lifetime {

/// Runs the calls of a batch, and records what snapshots show of each. One that has lost something
/// has a second run, since a loss that does not come again is some first use's.
class SnapshotRun {
 public:
  SnapshotRun(Host& host, const std::vector<Script>& scripts);

  /// It stops at a call that has corrupted the process; the runner hands out the rest again.
  void run();

 private:
  struct Calls {
    Calls(int job_index, const Script& to_run);

    int job;
    Script script;
    Lenders lenders;
    Interpreter interpreter;
    Clock::duration time{};
    bool has_ended = false;
    bool is_settled = false;
    /// Its first run has loaded an extension, whose counts only a second can be compared with.
    bool has_imported = false;
    /// Of its last run, and of the one before.
    std::vector<Sighting> sightings;
    std::vector<Sighting> earlier;
    std::vector<Reason> unchecked;
  };

  /// These return whether the process can go on.
  bool run_unsettled();
  bool run_steps(Calls& calls, bool is_repeat);
  bool take_snapshot();

  void take_in(const SuiteEntry& entry);
  void settle(Calls& calls, const std::vector<Sighting>& sightings);

  Host& host_;
  std::deque<Calls> all_;
  std::unique_ptr<Snapshots> snapshots_;
  std::map<TestToken, Calls*> periods_;
  /// Of every call.
  std::vector<Reason> unchecked_;
  bool is_second_run_ = false;
};

}  // namespace lifetime
