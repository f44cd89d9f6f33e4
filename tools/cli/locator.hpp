#pragma once

#include "harness/run/executor/symbols.hpp"

namespace lifetime {

/// A `Locator` that asks lifetime-check-symbols, where this build has it.
std::vector<Place> locate_with_libdw(const Strings& frames);

}  // namespace lifetime
