#pragma once

#include "harness/hosts/managed/bridge.hpp"

namespace lifetime {

/// Loads the adapter through the bridge, and serves it as `serve` does.
void serve_managed(std::unique_ptr<Bridge> bridge) noexcept;

}  // namespace lifetime
