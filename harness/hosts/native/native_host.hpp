#pragma once

#include "harness/hosts/host.hpp"

namespace lifetime {

/// Opens an adapter's shared library. Throws CannotCheck if it is not one, or does not load.
std::unique_ptr<Host> load_native_host(const char* plugin, const char* argument);

}  // namespace lifetime
