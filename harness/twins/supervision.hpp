#pragma once

#include <sys/types.h>

#include <atomic>

namespace lifetime::snapshot {

/// Waits for a twin, and gives the processor's time that it took. It is killed after so many
/// seconds of that unless it is scanning, or when it has slept for a while: then it waits for a
/// thread that a fork does not have. If `parent` is no longer the caller's, the caller ends.
double supervise(pid_t twin, pid_t parent, double most_seconds,
                 const std::atomic<bool>& is_scanning);

/// Until the other end of the pipe is closed, or for a few seconds.
void wait_for_end_of(int pipe);

}  // namespace lifetime::snapshot
