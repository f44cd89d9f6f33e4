#pragma once

#include "harness/model/case.hpp"

namespace lifetime {

/// A fault that the harness plants itself, to see that a sanitizer or Valgrind reports it.
enum class Drill : std::uint8_t { none, bad_access, lost_blocks, race };

/// One run of a case.
struct Task {
  Case subject;
  LoopLength loop = LoopLength::none;
  bool carrier_only = false;
  std::int64_t timed_turns = 0;
  Drill drill = Drill::none;
  /// Only an exhaustive plan has it.
  bool is_extra = false;
};

}  // namespace lifetime
