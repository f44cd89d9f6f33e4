#pragma once

#include "harness/model/case.hpp"

namespace lifetime {

/// A fault that the harness plants itself, to see that a sanitizer or Valgrind reports it.
enum class SelfTest : std::uint8_t { none, bad_access, lost_blocks, race };

/// Whether the steps run for a snapshot, which needs a process of its own.
enum class Snapshot : std::uint8_t { none, too, only, with_twins };

/// One run of a case.
struct Task {
  Case subject;
  LoopLength loop = LoopLength::none;
  Snapshot snapshot = Snapshot::none;
  bool carrier_only = false;
  std::int64_t timed_turns = 0;
  SelfTest self_test = SelfTest::none;
  /// Only an exhaustive plan has it.
  bool is_extra = false;
};

}  // namespace lifetime
