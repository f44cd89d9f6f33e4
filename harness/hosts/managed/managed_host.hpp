#pragma once

#include "harness/hosts/managed/bridge.hpp"

namespace lifetime {

/// Loads the adapter through the bridge, and serves it as `serve` does. `lacks` is what
/// cannot be checked in this runtime.
void serve_managed(std::unique_ptr<Bridge> bridge, const std::vector<Reason>& lacks = {}) noexcept;

}  // namespace lifetime
