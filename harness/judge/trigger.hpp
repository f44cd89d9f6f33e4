#pragma once

#include "harness/model/text.hpp"

namespace lifetime {

/// A case as a trigger sees it.
struct Tagged {
  /// General ones first.
  Strings tags;
  /// Its path, lifecycle and tensor by name, for where no tags tell it from a passing case.
  Strings names;
};

/// The simplest description that fits every failing case and no passing one: tags joined by
/// commas, alternatives by "; or". `failing` is ordered smallest first.
std::string find_trigger(const std::vector<Tagged>& failing, const std::vector<Tagged>& passing);

}  // namespace lifetime
