#pragma once

#include "harness/model/run.hpp"

namespace lifetime {

/// A header row of consumers, then a row for each producer. Empty if the run has no pairs.
std::vector<Strings> pair_matrix(const Run& run);

}  // namespace lifetime
