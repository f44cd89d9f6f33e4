#pragma once

#include "harness/hosts/python/snapshot/cpython.hpp"

// All code shares the small ints and `()`, so a lost reference to one shows in no heap. The same
// line loses an object for any other value.

namespace lifetime::snapshot {

/// Takes a reference, and gives one: to a new, equal object if this is one of the shared ones.
Address unshared(Address object);

/// From now on, the C API gives such objects to the extension that has this code.
void unshare_api_results(Address code);

}  // namespace lifetime::snapshot
