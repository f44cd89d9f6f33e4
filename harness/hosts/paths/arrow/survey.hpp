#pragma once

#include "harness/hosts/paths/arrow/structs.hpp"
#include "harness/hosts/paths/layout.hpp"
#include "harness/model/clause.hpp"

namespace lifetime {

/// Walks a target's Arrow structs without trusting them, and gathers all that they point to.
struct ArrowSurvey {
  ArrowSurvey();

  void add(const std::string& name, const ArrowSchema& schema);
  /// With `for_values`, the first primitive array of the tree gives the layout its elements.
  void add(const std::string& name, const ArrowSchema& schema, const ArrowArray& array,
           bool for_values);

  Layout layout;
  /// The first way in which a struct is malformed.
  ViolationDetail defect;
};

/// The buffers of all arrays in the tree that have elements, up to 64 of each.
std::vector<const void*> buffers_of_arrow(const ArrowArray* root);

}  // namespace lifetime
