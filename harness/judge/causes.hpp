#pragma once

#include "harness/model/run.hpp"

namespace lifetime {

/// Removes each of a case's violations that follows from another.
void keep_causes(std::vector<Violation>& violations);

}  // namespace lifetime
