#pragma once

#include "harness/meters/snapshot/observed.hpp"

// A foreign slot lies in memory that was in use before, and a stale word would hide its loss.

namespace lifetime::snapshot {

/// Notes what the words of the process point to, in the gigabytes around this address.
void note_old_pointers_near(Address address);

bool has_old_pointer(Range range);

}  // namespace lifetime::snapshot
