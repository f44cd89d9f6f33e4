#pragma once

#include <map>

#include "harness/run/wire/channel.hpp"
#include "harness/run/wire/watch_journal.hpp"

namespace lifetime {

/// Makes the journal of a watched program, and gathers its processes from that as it grows.
class WatchReader {
 public:
  WatchReader();

  WatchControl& control() { return *control_; }
  /// The value of `watch_variable`.
  std::string address() const;

  void read_on();
  /// Whether a process that is alive has yet to begin a snapshot since `forget_snapshots`.
  bool expects_snapshots() const;
  void forget_snapshots();
  bool has_running_snapshot() const;

  /// With names in their stacks. The first is the program's own.
  std::vector<ProcessObservation> processes(pid_t program) const;

 private:
  struct Record {
    ProcessObservation observation;
    pid_t id = 0;
    bool has_begun_snapshot = false;
    /// A process may end without one.
    bool has_begun_last_snapshot = false;
  };

  void take_in(WatchEntry entry);
  bool is_running(const Record& record) const;

  Descriptor journal_;
  WatchControl* control_ = nullptr;
  off_t offset_ = watch_control_size;
  std::map<std::uint32_t, Record> records_;
  /// The last record of each process id, which may have started several programs.
  std::map<pid_t, const Record*> newest_;
};

}  // namespace lifetime
