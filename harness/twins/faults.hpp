#pragma once

#include "harness/meters/snapshot/tracked_heap.hpp"

namespace lifetime::snapshot {

/// For the process that forks twins, which inherit them. All other signals are blocked.
void handle_faults_of_twins();

[[noreturn]] void convict_of_second_free(const Block& block, std::uint32_t first,
                                         std::uint32_t second);

[[noreturn]] void convict_of_overrun(const Block& block);

}  // namespace lifetime::snapshot
