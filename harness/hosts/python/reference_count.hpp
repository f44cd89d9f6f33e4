#pragma once

#include "harness/hosts/python/object.hpp"

namespace lifetime::python {

/// Repeats the call of a `Census` of lifetime_check._calls.references in ever longer rounds, for
/// as long as some object gains or loses a reference with every call.
Breach count_by_repeating(const Object& census, Host& host, Counting counting);

}  // namespace lifetime::python
