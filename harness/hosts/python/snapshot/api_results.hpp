#pragma once

#include <vector>

#include "harness/hosts/python/snapshot/count_log.hpp"

// An extension also gets objects by asking the C API for them: attributes, items, the results of
// calls. Those functions are wrapped in its import table.

namespace lifetime::snapshot {

struct GivenObject {
  Identity object;
  /// Without the reference that came with it.
  std::int32_t count = 0;
};

/// If it is set, it is told of each, with the address that the function returns to.
inline constinit void (*on_given_object)(Address object, bool is_new_reference,
                                         Address place) = nullptr;

void watch_api_results(Range module);

/// Begins a list for a native call on this thread, and returns its number.
std::uint32_t open_given_objects();
/// The first few objects that the call was given.
std::vector<GivenObject> close_given_objects(std::uint32_t list);

}  // namespace lifetime::snapshot
