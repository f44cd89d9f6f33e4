#pragma once

#include "harness/hosts/python/object.hpp"

namespace lifetime::python {

/// Throws CannotCheck if the meters cannot be started.
std::unique_ptr<Snapshots> start_snapshots(const Object& bridge);

}  // namespace lifetime::python
