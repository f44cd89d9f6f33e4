#include "harness/meters/snapshot/components.hpp"

#include <ranges>

namespace lifetime::snapshot {
namespace {

/// Without recursion, since a lost list may be millions of nodes long.
std::vector<std::uint32_t> finishing_order(const Graph& graph) {
  std::vector<std::uint32_t> order;
  std::vector<bool> is_seen(graph.size());
  std::vector<std::pair<std::uint32_t, std::size_t>> path;
  const auto enter = [&](std::uint32_t node) {
    if (!is_seen[node]) path.emplace_back(node, 0);
    is_seen[node] = true;
  };
  for (std::uint32_t start = 0; start < graph.size(); ++start) {
    for (enter(start); !path.empty();) {
      auto& [node, followed] = path.back();
      if (followed < graph[node].size()) {
        enter(graph[node][followed++]);
      } else {
        order.push_back(node);
        path.pop_back();
      }
    }
  }
  return order;
}

}  // namespace

// Kosaraju's algorithm.
std::vector<std::vector<std::uint32_t>> source_components(const Graph& graph) {
  Graph reversed(graph.size());
  for (std::uint32_t node = 0; node < graph.size(); ++node) {
    for (const std::uint32_t target : graph[node]) reversed[target].push_back(node);
  }
  constexpr std::uint32_t none = UINT32_MAX;
  std::vector<std::uint32_t> leaders(graph.size(), none);
  std::vector<std::vector<std::uint32_t>> sources;
  for (const std::uint32_t leader : finishing_order(graph) | std::views::reverse) {
    if (leaders[leader] != none) continue;
    leaders[leader] = leader;
    std::vector members{leader};
    bool is_source = true;
    for (std::size_t next = 0; next < members.size(); ++next) {
      for (const std::uint32_t pointer : reversed[members[next]]) {
        if (leaders[pointer] == none) {
          leaders[pointer] = leader;
          members.push_back(pointer);
        }
        is_source = is_source && leaders[pointer] == leader;
      }
    }
    if (is_source) sources.push_back(std::move(members));
  }
  return sources;
}

}  // namespace lifetime::snapshot
