#pragma once

#include "harness/hosts/python/python_api.hpp"
#include "harness/run/wire/suite_journal.hpp"

// Decides in the real process which native calls get twins: those with arguments of a new shape,
// and those that come to a new call site. So their number follows the extension, not the suite.

namespace lifetime::snapshot {

/// `recipes` is the package lifetime_check._twins. Throws CannotCheck if there can be no walls.
void start_twins(int journal, PyObject* recipes);

/// While the process waits for twins, this is called every few milliseconds.
inline constinit void (*while_waiting_for_twins)() = nullptr;

/// Between two tests: waits until there are cores for more.
void make_room_for_twins();

void wait_for_twins();

/// What the real process has counted since this was last asked.
TwinTally take_twin_tally();

void stop_twins();

}  // namespace lifetime::snapshot
