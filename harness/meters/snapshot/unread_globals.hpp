#pragma once

#include <vector>

#include "harness/meters/snapshot/observed.hpp"

namespace lifetime::snapshot {

/// Those of the places that are a static variable which its library only ever stores to. No code
/// can get a pointer back from there, so it is no root. A stripped library has none.
std::vector<Address> unread_globals_among(const std::vector<Address>& places);

}  // namespace lifetime::snapshot
