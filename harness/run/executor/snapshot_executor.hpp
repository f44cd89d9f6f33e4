#pragma once

#include "harness/run/executor/executor.hpp"

namespace lifetime {

/// A snapshot's meters take the heap over, so a task that wants one runs in a second process too.
/// This gives the two runs as one observation.
class SnapshotExecutor : public Executor {
 public:
  explicit SnapshotExecutor(Executor& inner) : inner_(inner) {}

  void run(const Round& round) override;

 private:
  Executor& inner_;
};

}  // namespace lifetime
