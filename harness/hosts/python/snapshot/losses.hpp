#pragma once

#include "harness/hosts/python/snapshot/object_graph.hpp"

namespace lifetime::snapshot {

/// A lost block that no other points to, or one of a cycle that none points to.
struct Loss {
  Block block;
  const Balance* object = nullptr;
  bool is_cycle = false;
  /// With all that only it points to.
  std::int64_t bytes = 0;
};

/// `all_lost` gets every block of them.
std::vector<Loss> losses_in(const Unreachable& unreachable, const ObjectGraph& graph,
                            std::vector<Address>& all_lost);

}  // namespace lifetime::snapshot
