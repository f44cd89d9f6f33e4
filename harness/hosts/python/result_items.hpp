#pragma once

#include "harness/hosts/python/object.hpp"

namespace lifetime::python {

/// A list of the first items of each iterator and Arrow stream, or null with an exception pending.
/// `sources` comes from `sources_in` of lifetime_check._calls.
Object first_items_of(const Object& sources);

}  // namespace lifetime::python
