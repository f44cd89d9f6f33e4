#pragma once

#include "harness/model/case.hpp"
#include "harness/model/run.hpp"

namespace lifetime {

struct OwnershipVerdict {
  /// Symptoms as well as causes, and with no function blamed yet.
  std::vector<Violation> violations;
  std::vector<Fact> facts;
};

/// The ownership model, over the events of a case's guarded run: a blob is not released while a
/// holder points into it, is released once when the last is gone, and is not touched afterwards.
OwnershipVerdict judge_ownership(const Case& judged, const Observation& observation);

/// A stack as the engine recorded it; no frames if it recorded none.
Stack stack_of(const Event& event, std::string title);

}  // namespace lifetime
