#pragma once

#include <chrono>

#include "harness/hosts/host.hpp"

namespace lifetime {

using Clock = std::chrono::steady_clock;

/// How long a release on another thread may take. JAX has been seen to need 200 ms.
Clock::duration patience(bool thorough);

/// Lets other threads use the host for a while.
void idle(Host& host, Clock::duration time);

/// Settles the host until `done` holds, for `limit` at most. Without other threads nothing can
/// happen late, so it does not wait at all. Returns whether `done` holds.
bool wait_until(Host& host, Clock::duration limit, const std::function<bool()>& done);

}  // namespace lifetime
