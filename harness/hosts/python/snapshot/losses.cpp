#include "harness/hosts/python/snapshot/losses.hpp"

#include <algorithm>
#include <optional>

#include "harness/hosts/python/snapshot/cpython.hpp"

namespace lifetime::snapshot {
namespace {

/// The member to blame. There is none in a cycle that the collector will free.
std::optional<Loss> loss_in(const std::vector<std::uint32_t>& component,
                            const Unreachable& unreachable, const ObjectGraph& graph) {
  const auto loss_at = [&](std::uint32_t node) {
    const Block& block = unreachable.blocks[node];
    return Loss{block, graph.object_in(block)};
  };
  const auto is_surplus = [](const Balance* object) {
    return object && object->count > object->pointers;
  };
  const auto is_uncollectable = [](const Balance* object) {
    return object && (object->count > object->traversed || !can_traverse(object->object.address));
  };
  const auto guilt = [&](std::uint32_t node) {
    const Loss loss = loss_at(node);
    return std::tuple(is_surplus(loss.object),
                      loss.object && !can_traverse(loss.object->object.address),
                      is_uncollectable(loss.object), loss.object != nullptr,
                      loss.block.info->origin != 0, -std::int64_t{loss.block.info->origin});
  };
  Loss loss = loss_at(std::ranges::max(component, {}, guilt));
  if (loss.object && !is_surplus(loss.object) && !is_uncollectable(loss.object))
    return std::nullopt;
  loss.is_cycle = loss.object && !is_surplus(loss.object);
  // The interpreter leaves some of its own containers untracked, such as a struct sequence.
  const auto is_native = [&](std::uint32_t node) {
    return graph.is_native(unreachable.blocks[node]);
  };
  if (loss.is_cycle && std::ranges::none_of(component, is_native)) return std::nullopt;
  return loss;
}

}  // namespace

std::vector<Loss> losses_in(const Unreachable& unreachable, const ObjectGraph& graph,
                            std::vector<Address>& all_lost) {
  std::vector<Loss> losses;
  std::vector<bool> is_counted_in(unreachable.blocks.size());
  for (std::vector<std::uint32_t>& pending : source_components(unreachable.pointers)) {
    std::optional<Loss> loss = loss_in(pending, unreachable, graph);
    if (!loss) continue;
    while (!pending.empty()) {
      const std::uint32_t node = pending.back();
      pending.pop_back();
      if (is_counted_in[node]) continue;
      is_counted_in[node] = true;
      loss->bytes += unreachable.blocks[node].info->size;
      all_lost.push_back(unreachable.blocks[node].start);
      pending.insert(pending.end(), unreachable.pointers[node].begin(),
                     unreachable.pointers[node].end());
    }
    losses.push_back(*loss);
  }
  return losses;
}

}  // namespace lifetime::snapshot
