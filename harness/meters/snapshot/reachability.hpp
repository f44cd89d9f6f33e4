#pragma once

#include "harness/meters/snapshot/components.hpp"
#include "harness/meters/snapshot/memory.hpp"
#include "harness/meters/snapshot/resources.hpp"

namespace lifetime::snapshot {

/// What a host knows of its blocks, where their words alone would mislead.
struct HostKnowledge {
  /// By the number of the slot. A pointer to so many first bytes is a link of the collector's
  /// lists, which have every container, and is no reference.
  std::vector<std::uint8_t> header_sizes;
  /// Such as a handle in an integer, and the objects that are never freed on purpose.
  std::vector<Address> further_roots;
};

struct Unreachable {
  std::vector<Block> blocks;
  /// Which of them points to which.
  Graph pointers;
  std::vector<Resource> mappings;
};

/// What no pointer reaches, of all that was made in a period. `running` is one that has not ended.
Unreachable find_unreachable(const Memory& memory, const HostKnowledge& host, Period running);

}  // namespace lifetime::snapshot
