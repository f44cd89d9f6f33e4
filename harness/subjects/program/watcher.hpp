#pragma once

#include "harness/run/wire/channel.hpp"
#include "harness/run/wire/watch_journal.hpp"
#include "harness/subjects/program/levels.hpp"

namespace lifetime::snapshot {

/// The journal of `watch`, as a process of the program reaches it.
struct WatchJournal {
  std::string path;
  ino_t inode = 0;

  /// Empty if the command has gone, or the process may not open its files.
  Descriptor open() const;
};

/// Observes one process of a program. It has no thread and no timer: all happens in allocations.
class Watcher final : public HeapPolicy {
 public:
  Watcher(WatchJournal journal, WatchControl& control)
      : journal_(std::move(journal)), control_(control) {}

  /// At the start of the process, and in each of its forks.
  void begin(bool is_fork);
  /// Takes the last snapshot, without waiting for it. A signal handler may call it.
  void end();
  void note_unchecked(Why why);
  /// Around a fork, which must not copy a census half-way. False if one does not end.
  bool hold_still();
  void go_on();

  /// It is called at each allocation, for as long as it is set.
  void (*until_started)() = nullptr;

  bool refuses(std::uint32_t origin) override;
  void note_allocation(const Block& block) override { levels_.count(block, 1); }
  bool takes_freed(const Block& block, Address frame) override;
  bool overflows() const override { return true; }

 private:
  void on_beat();
  WatchEntry end_period();
  bool is_snapshot_due();
  bool wants_last_snapshot() const;
  std::size_t periods_in_first_half() const;
  void start_snapshot(bool is_last);
  void take_snapshot_in_fork(const Descriptor& journal, bool is_last, bool has_other_threads);
  void write(const std::string& line) const;
  std::string last_line(bool begins_snapshot) const;

  WatchJournal journal_;
  WatchControl& control_;
  Levels levels_;
  SpinLock busy_;
  std::atomic<std::uint32_t> beat_ = 0;

  struct Process {
    pid_t id = 0;
    std::uint32_t number = 0;
    bool is_fork = false;
    Period first_period = nobodys;
    std::uint32_t requests = 0;
    /// The beats in which it has allocated: so far, and at the end of each period.
    std::int64_t activity = 0;
    std::vector<std::int64_t> period_ends;
    /// The last snapshot: its process while that runs, and the activity until then.
    pid_t scan = 0;
    std::int64_t last_scan = 0;
    bool has_shown_growth = false;
    /// For an end without a snapshot, since a signal handler must not allocate. A fork has it from
    /// its first period on.
    std::string quiet_end;
  };
  Process process_;
};

}  // namespace lifetime::snapshot
