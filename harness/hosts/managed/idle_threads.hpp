#pragma once

#include "harness/hosts/settling.hpp"

namespace lifetime {

/// Waits until every other thread of this process sleeps, and returns whether that came about.
/// Finalizers, cleaners and reference queues all work on threads that a collection wakes.
bool wait_for_idle_threads(Clock::duration limit);

}  // namespace lifetime
