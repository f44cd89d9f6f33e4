#pragma once

#include "harness/meters/snapshot/observed.hpp"

// A function is wrapped in its own code, and not in the tables that point to it. Extensions compare
// those pointers, to recognise their own types and methods, and would behave otherwise.

namespace lifetime::snapshot {

/// Makes a call of `function` go to `wrapper`, with `context` for a sixth argument, unless it comes
/// from within `inside`. Before that, `original` gets what to call in its place.
bool detour(Address function, Range inside, Address wrapper, Address context, Address& original);

/// For a function that has no room for a jump: changes one pointer to it instead.
bool divert_pointer(Address& pointer, Address wrapper, Address context);

/// While one exists, code that was written to stays writable. Neighbours then share the system
/// calls, which are most of a detour's cost.
class DetourBatch {
 public:
  DetourBatch();
  DetourBatch(const DetourBatch&) = delete;
  DetourBatch& operator=(const DetourBatch&) = delete;
  ~DetourBatch();
};

}  // namespace lifetime::snapshot
