#pragma once

#include <optional>

#include "harness/model/run.hpp"

namespace lifetime {

struct SourcePlace {
  /// Relative to the checkout where it lies in that, and else the whole path.
  std::string file;
  int line = 1;

  bool is_in_checkout() const { return !file.starts_with('/'); }
};

/// The checkout is $GITHUB_WORKSPACE, or else the current folder.
std::optional<SourcePlace> place_of(const Run& run, const Finding& finding);

/// The same, but the faulty line wherever this machine has its file.
std::optional<SourcePlace> faulty_place_of(const Run& run, const Finding& finding);

}  // namespace lifetime
