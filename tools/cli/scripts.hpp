#pragma once

#include <map>

#include "harness/model/sighting.hpp"

namespace lifetime {

/// Completes the scripts that twins have written, and keeps those that show their fault in a plain
/// interpreter. That has a twin's walls.
class ScriptTrials {
 public:
  explicit ScriptTrials(std::string python) : python_(std::move(python)) {}

  void complete_or_clear(Sighting& sighting);

 private:
  std::string python_;
  /// One is enough for a finding, and each takes a process.
  std::map<std::pair<Sight, std::string>, int> failures_;
};

}  // namespace lifetime
