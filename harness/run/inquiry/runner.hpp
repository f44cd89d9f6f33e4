#pragma once

#include "harness/model/run.hpp"
#include "harness/run/executor/settings.hpp"

namespace lifetime {

/// Checks each target in turn. One that cannot be checked has its `error` set, and the rest go on.
Run check_targets(const std::vector<Launch>& launches, const Catalogue& catalogue,
                  const Settings& settings);

/// The ids of a target's selected cases. Throws CannotCheck if it does not load.
Strings list_cases(const Launch& launch, const Catalogue& catalogue, const Settings& settings);

/// The run of one case, and what the case is made of.
struct Replay {
  Run run;
  /// It has one of these.
  Tensor tensor;
  Arguments arguments;
  Lifecycle lifecycle;
  /// PATH[.ENTRY], or empty.
  std::string importer;
  std::string exporter;
};

/// Checks one case, and keeps its timeline whatever the verdict. Throws InputError if the target
/// has no such case.
Replay replay_case(const Launch& launch, const Catalogue& catalogue, const Settings& settings,
                   const std::string& case_id);

}  // namespace lifetime
