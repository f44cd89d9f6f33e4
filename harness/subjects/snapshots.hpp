#pragma once

#include "harness/hosts/host.hpp"
#include "harness/run/wire/channel.hpp"
#include "harness/run/wire/suite_journal.hpp"
#include "harness/subjects/suite/worker_interface.hpp"

namespace lifetime {

/// Starts the library that pytest loads, and reads the journal that a suite's judge would. Its
/// meters have the heap to themselves. Throws CannotCheck where they cannot go on.
class Snapshots {
 public:
  explicit Snapshots(Host& host, bool with_twins = false);

  const WorkerMeters& meters() const { return *meters_; }
  /// Takes one, and gives all that has been recorded since the last.
  std::vector<SuiteEntry> take();

 private:
  std::string new_lines();
  void throw_failure() const;

  Host& host_;
  Descriptor file_;
  off_t read_ = 0;
  const WorkerMeters* meters_ = nullptr;
};

}  // namespace lifetime
