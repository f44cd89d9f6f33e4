#pragma once

#include "harness/hosts/host.hpp"

namespace lifetime {

/// Prepares this process for measuring. Call it before the target loads.
void prepare_worker();

/// Greets the runner, then runs each batch that it sends in a forked child. Returns only in a
/// process that has to shut its host down in the usual way. What `load` throws is the greeting.
void serve(const std::function<std::unique_ptr<Host>()>& load) noexcept;

}  // namespace lifetime
