#pragma once

#include "harness/hosts/python/object.hpp"

namespace lifetime::python {

/// NumPy keeps small freed blocks for reuse, where no meter sees them. This has it call malloc and
/// free instead, through its memory handler API. `api` is the capsule of NumPy 1.22 or later.
void make_numpy_call_free(const Object& api);

}  // namespace lifetime::python
