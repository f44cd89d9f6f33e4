#pragma once

#include "harness/run/wire/suite_journal.hpp"

namespace lifetime {

/// In the order of _snapshot/calls.py.
enum class PeriodEnd : std::uint8_t {
  level,
  counts_moved,
  /// A call looks to have miscounted, or has freed a block twice. The first is said only a few
  /// times for a function, until `suspect_anew`.
  suspect,
};

/// The meters of a snapshot, in a worker. They have the heap to themselves, so no other meter
/// works once they are started.
class Snapshots {
 public:
  virtual ~Snapshots() = default;

  /// What happens from here to `end_period` is put down to the token. Watching it `closely` tells
  /// which call has moved the count of a module, a type or the like, and takes much longer.
  virtual TestToken begin_period(bool closely) = 0;
  virtual PeriodEnd end_period() = 0;
  virtual void suspect_anew() = 0;
  /// Ties every move of a count to the last period; that takes a while in a large process.
  virtual void count_all() = 0;
  /// All that has been recorded since the last one.
  virtual std::vector<SuiteEntry> take() = 0;
};

}  // namespace lifetime
