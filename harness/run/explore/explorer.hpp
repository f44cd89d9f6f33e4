#pragma once

#include "harness/run/executor/settings.hpp"

namespace lifetime {

/// How far to search, and for what.
struct Search {
  std::int64_t seed = 1;
  /// It ends at whichever comes first.
  std::optional<Seconds> time;
  std::optional<std::int64_t> cases;
  bool fails_allocations = false;
  /// The findings of a loaded target that need not be reported again.
  std::function<std::vector<FindingKey>(const TargetSummary&)> known;
  /// Saves a shrunk case, whose lifecycle and input have one name, and returns the file.
  std::function<std::string(const Case&)> save;
};

/// Runs generated cases. The run's own cases are the shrunk ones, one for each new cause. Throws
/// CannotCheck if the target does not load.
Run explore_target(const Launch& launch, const Catalogue& catalogue, const Settings& settings,
                   const Search& search);

}  // namespace lifetime
