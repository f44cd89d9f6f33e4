#pragma once

#include "harness/model/run.hpp"

namespace lifetime {

/// Groups the violations of a run's decided cases into findings, errors first.
std::vector<Finding> findings_of(const Run& run);

}  // namespace lifetime
