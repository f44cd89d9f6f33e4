#pragma once

#include <span>

#include "harness/model/run.hpp"

namespace lifetime {

/// The findings that have one cause, which readers are shown as one. It points into their list.
struct FindingGroup {
  /// The one that is shown in full.
  const Finding* lead = nullptr;
  std::vector<const Finding*> others;
  /// "torch 2.14.1: Tensor.set_ frees the memory of a live export"
  std::string headline;
};

/// New errors come first, then new warnings, then what is known. No two have the same headline.
std::vector<FindingGroup> groups_of(const Run& run, std::span<const Finding> findings);
inline std::vector<FindingGroup> groups_of(const Run& run) { return groups_of(run, run.findings); }

FindingGroup group_of_one(const Run& run, const Finding& finding);

/// The blamed function as a user writes it.
std::string function_text(const Run& run, const Finding& finding);

/// FILE:LINE in a stack or, failing that, of the blamed function. It may be empty.
std::string source_of(const Run& run, const Finding& finding);

}  // namespace lifetime
