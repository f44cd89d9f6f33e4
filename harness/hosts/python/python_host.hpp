#pragma once

#include "harness/hosts/host.hpp"

namespace lifetime {

/// Wraps a lifetime_check._bridge.Bridge. Throws CannotCheck if its adapter cannot be used.
std::unique_ptr<Host> load_python_host(void* bridge);

}  // namespace lifetime
