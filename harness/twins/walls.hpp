#pragma once

#include <csignal>
#include <string>

// Within the walls, a process can change no file, pipe, socket, device or other process. The
// kernel stops each system call that is not known to be harmless, with SIGSYS.

namespace lifetime::snapshot {

/// For a fork with one thread, and for all that it starts. `kept` is a descriptor that stays as it
/// is, for `lifetime_own_call`. False if there are no walls then.
bool build_walls(int kept);

/// For the handler of SIGSYS. It makes the call itself if its arguments are harmless.
bool absorb_system_call(const siginfo_t& info, void* context);

/// Builds them in a fork, and tries to pass them. Empty if they have held, and else why not.
std::string test_walls();

}  // namespace lifetime::snapshot
