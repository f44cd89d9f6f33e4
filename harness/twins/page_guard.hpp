#pragma once

#include "harness/twins/processor.hpp"

// Makes pages fault. An instruction that may use one runs alone, with the page open.

namespace lifetime::snapshot {

/// False if there are too many.
bool guard_pages_of(Range range);

/// They stay open for good.
void open_guarded_pages();

/// For a handler of faults. False if the address is not on such a page. A page that has had so
/// many steps stays open.
bool step_over_guard(Address address, const Interrupted& thread, int most_steps);

/// For the handler of SIGTRAP: calls `on_step` with the instruction, and closes the pages again.
/// False if the signal was not for a step.
bool end_step(const Interrupted& thread, void (*on_step)(Address instruction, Address page));

}  // namespace lifetime::snapshot
