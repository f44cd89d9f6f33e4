#pragma once

#include "harness/model/run.hpp"

namespace lifetime {

struct PathTally {
  std::string path;
  Tally tally;
};

/// What one target's cases came to, and what they leave open.
struct Coverage {
  std::vector<PathTally> paths;
  /// Each line gives a number of cases and a reason, the most frequent first.
  Strings refused;
  Strings copied;
  Strings not_checked;
  /// The same, less what only follows from the target's nature.
  Strings in_users_hands;
  /// Lifecycles and meters that have no meaning for it.
  Strings not_applicable;
};

Coverage coverage_of(const Run& run, const TargetSummary& target);

}  // namespace lifetime
