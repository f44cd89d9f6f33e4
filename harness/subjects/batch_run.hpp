#pragma once

#include "harness/hosts/host.hpp"
#include "harness/run/wire/protocol.hpp"

namespace lifetime {

/// Runs the batch's jobs in order and ends the process. It may end before the last job, when the
/// process has grown; the runner hands out the rest again. It returns only if a case has an `exit`
/// step, and the caller must then let the host shut down in its usual way.
void run_batch(Host& host, Batch batch);

}  // namespace lifetime
