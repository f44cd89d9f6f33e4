#pragma once

#include <cstdint>
#include <vector>

namespace lifetime::snapshot {

/// For each node, the nodes that it points to.
using Graph = std::vector<std::vector<std::uint32_t>>;

/// The strongly connected components that nothing outside them points to.
std::vector<std::vector<std::uint32_t>> source_components(const Graph& graph);

}  // namespace lifetime::snapshot
