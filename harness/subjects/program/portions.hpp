#pragma once

#include "harness/meters/snapshot/resources.hpp"
#include "harness/model/program.hpp"

namespace lifetime::snapshot {

/// What is lost of the blocks and handles since `first`, and who holds the rest. It is for a fork.
/// Those since `first_young` say which container is the holder. Throws CannotCheck if it misses a
/// block that it has lost on purpose.
std::vector<Portion> find_portions(Period first, Period first_young,
                                   const std::vector<Resource>& resources);

}  // namespace lifetime::snapshot
