#pragma once

namespace lifetime {

/// Puts the harness in front of whatever handles fatal signals now. A touch of a guarded blob is
/// recorded and resumed; any other signal is recorded and passed on. Targets displace handlers,
/// so call it before each case.
void install_fault_handler();

/// For a runtime that makes null checks, safepoints and the like out of faults: those in its own
/// and in generated code go to it unrecorded. Call it on the thread that will run the steps, while
/// the runtime's handlers are the installed ones.
void share_signals_with_runtime();

}  // namespace lifetime
