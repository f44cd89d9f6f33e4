#pragma once

#include "harness/model/run.hpp"

namespace lifetime {

/// The guarded run step by step, with the ledger after each, for a reader.
std::vector<Moment> timeline_of(const Lifecycle& lifecycle, const Observation& observation);

}  // namespace lifetime
