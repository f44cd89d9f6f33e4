#pragma once

#include "harness/model/case.hpp"

namespace lifetime {

/// One run of a case.
struct Task {
  Case subject;
  LoopLength loop = LoopLength::none;
  bool carrier_only = false;
  std::int64_t timed_turns = 0;
};

}  // namespace lifetime
