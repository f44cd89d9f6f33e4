#pragma once

#include <map>

#include "harness/model/sighting.hpp"

// What `watch` records of a program. None of it is a verdict.

namespace lifetime {

/// The lowest levels of one period, which ends with it.
struct Census {
  std::int64_t milliseconds = 0;
  /// The time in which the process was allocating, so that a pause hides no growth. It has no unit.
  std::int64_t activity = 0;
  std::int64_t resident_bytes = 0;
  /// The resident part that belongs to files, or is shared.
  std::int64_t shared_bytes = 0;
  std::int64_t heap_bytes = 0;
  /// Free places between the heap's blocks.
  std::int64_t gap_bytes = 0;
  std::int64_t descriptors = 0;
  std::int64_t threads = 0;
  /// Bytes by the number of their origin, where that has changed.
  std::vector<std::pair<std::uint32_t, std::int64_t>> origins;
};

/// What a snapshot has found lost at one origin, or with one holder.
struct Portion {
  Sighting sighting;
  /// A path from a variable, or a place in native memory; and the same with the types.
  std::string holder;
  std::string held_by;
  /// The holder has a limit that can be read.
  bool is_bounded = false;
  /// Code that is not installed has lost it.
  bool is_own = false;
  /// Bytes, or handles, by the index of the census before which they were made.
  std::vector<std::pair<std::uint32_t, std::int64_t>> births;
  /// The origins of which it has nearly all, and the others.
  std::vector<std::uint32_t> whole_origins;
  std::vector<std::uint32_t> shared_origins;
};

struct ProgramSnapshot {
  /// How many censuses came before it.
  std::size_t censuses = 0;
  bool is_last = false;
  /// Another thread may have had the only pointer to a block in a register.
  bool has_other_threads = false;
  std::vector<Portion> portions;
};

struct ProcessObservation {
  std::string name;
  bool is_fork = false;
  bool has_ended = false;
  std::vector<Census> censuses;
  /// The last two, since the variables of a program are gone by its last.
  std::vector<ProgramSnapshot> snapshots;
  /// The last one that was begun has not come to its end.
  bool awaits_snapshot = false;
  std::vector<Reason> unchecked;
};

}  // namespace lifetime
