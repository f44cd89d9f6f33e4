#pragma once

#include <deque>
#include <map>

#include "harness/subjects/exchange/guarded_run.hpp"
#include "harness/subjects/snapshots.hpp"

namespace lifetime {

/// Runs the cases of a batch, and records what snapshots show of each. One that has lost something
/// has a second run, since a loss that does not come again is some first use's.
class SnapshotRun {
 public:
  SnapshotRun(Host& host, const std::vector<Script>& scripts, Sparing sparing);

  /// It stops at a case that has corrupted the process; the runner hands out the rest again.
  void run();

 private:
  struct CaseRun {
    CaseRun(int job_index, const Script& to_run);

    int job;
    Script script;
    Lenders lenders;
    Interpreter interpreter;
    /// For a variation of a slow check, which is called nowhere else.
    std::optional<GuardedRun> guarded;
    bool has_ended = false;
    bool is_settled = false;
    /// Its first run has loaded an extension, whose counts only a second can be compared with.
    bool has_imported = false;
    /// Of its last run, and of the one before.
    std::vector<Sighting> sightings;
    std::vector<Sighting> earlier;
    std::vector<Reason> unchecked;
  };

  enum class Watch : std::uint8_t { loose, close, guarded };

  /// These return whether the process can go on.
  bool run_unsettled();
  bool run_first(CaseRun& run);
  bool run_period(CaseRun& run, Watch watch);
  bool take_snapshot();

  void run_steps(CaseRun& run, Watch watch);
  void begin_period(CaseRun& run, Watch watch);
  void take_in(const SuiteEntry& entry);
  void settle(CaseRun& run, const std::vector<Sighting>& sightings);

  Host& host_;
  std::deque<CaseRun> all_;
  /// Null if its meters could not be started.
  std::unique_ptr<Snapshots> snapshots_;
  std::map<TestToken, CaseRun*> periods_;
  /// Of every case.
  std::vector<Reason> unchecked_;
  /// Of the last call of each check with its own examples.
  std::map<const Importer*, Clock::duration> times_;
  Sparing sparing_;
  bool has_moved_counts_ = false;
  bool is_second_run_ = false;
};

}  // namespace lifetime
