#pragma once

#include "harness/run/wire/suite_journal.hpp"

namespace lifetime {

/// The meters of a snapshot, in a worker. They have the heap to themselves, so no other meter
/// works once they are started.
class Snapshots {
 public:
  virtual ~Snapshots() = default;

  /// What happens from here to `end_period` is put down to the token.
  virtual TestToken begin_period() = 0;
  /// Returns whether a call looks to have miscounted, or has freed a block twice. It says the first
  /// only a few times for a function, until `suspect_anew`.
  virtual bool end_period() = 0;
  virtual void suspect_anew() = 0;
  /// Ties every move of a count to the last period; that takes a while in a large process.
  virtual void count_all() = 0;
  /// All that has been recorded since the last one.
  virtual std::vector<SuiteEntry> take() = 0;
};

}  // namespace lifetime
