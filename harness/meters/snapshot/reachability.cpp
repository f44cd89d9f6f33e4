#include "harness/meters/snapshot/reachability.hpp"

#include <algorithm>
#include <deque>

namespace lifetime::snapshot {
namespace {

class Marker {
 public:
  Marker(const Memory& memory, const HostKnowledge& host, Period running)
      : memory_(memory), host_(host), is_reached_(memory.slot_count()) {
    for (const Resource& resource : open_resources()) {
      if (resource.kind == Resource::Kind::mapping && resource.period != running)
        mappings_.push_back(resource);
    }
    is_mapping_reached_.resize(mappings_.size());
    const auto follow = [&](Address place, Address value) { mark(place, value); };
    for (const Range& root : memory.roots()) Memory::for_each_word(root, follow);
    for (const Address root : host.further_roots) mark(0, root);
    memory.for_each_block([&](const Block& block) {
      const BlockInfo& info = *block.info;
      if (info.period == nobodys || info.period == running || info.state == BlockState::reported)
        reach(block);
      while (!pending_.empty()) {
        constexpr std::size_t ahead = 8;
        if (pending_.size() > ahead) {
          __builtin_prefetch(&at<char>(pending_[ahead]));
          __builtin_prefetch(block_at(pending_[ahead]).info);
        }
        const Block next = block_at(pending_.front());
        pending_.pop_front();
        memory.for_each_word(next, follow);
      }
    });
  }

  Unreachable rest() {
    Unreachable found;
    memory_.for_each_block([&](const Block& block) {
      if (!is_reached_[memory_.number_of(block)]) found.blocks.push_back(block);
    });
    for (const Block& block : found.blocks) {
      std::vector<std::uint32_t>& targets = found.pointers.emplace_back();
      memory_.for_each_word(block, [&](Address place, Address value) {
        // A mapping that only a lost block points to is a part of that loss.
        if (mapping_range.holds(value)) mark_mapping(place, value);
        const Block target = unreached_target_of(value);
        if (!target) return;
        const auto node = std::ranges::lower_bound(found.blocks, target.start, {}, &Block::start);
        targets.push_back(static_cast<std::uint32_t>(node - found.blocks.begin()));
      });
    }
    for (std::size_t i = 0; i < mappings_.size(); ++i) {
      if (!is_mapping_reached_[i]) found.mappings.push_back(mappings_[i]);
    }
    return found;
  }

 private:
  /// None if it has been reached, as most have.
  [[gnu::always_inline]] Block unreached_target_of(Address value) const {
    Block block = memory_.slot_at(value);
    if (block && (is_reached_[memory_.number_of(block)] || !memory_.is_inside(block, value) ||
                  value - block.start < host_.header_sizes[memory_.number_of(block)]))
      block.info = nullptr;
    return block;
  }

  [[gnu::always_inline]] void reach(const Block& block) {
    if (is_reached_[memory_.number_of(block)]) return;
    is_reached_[memory_.number_of(block)] = true;
    pending_.push_back(block.start);
  }

  void mark(Address place, Address value) {
    if (mapping_range.holds(value)) return mark_mapping(place, value);
    if (!is_tracked(value)) return;
    // With a tag and far into a block, it is much likelier to be data.
    constexpr Address longest_header = 64;
    const Block block = unreached_target_of(value);
    if (block && (value - block.start <= longest_header || place % 8 != 0 || place == 0 ||
                  at<Address>(place) == value))
      reach(block);
  }

  void mark_mapping(Address place, Address value) {
    const auto end_of = [](const Resource& mapping) { return mapping.pages.end; };
    const auto found = std::ranges::lower_bound(mappings_, value, {}, end_of);
    if (found != mappings_.end() && found->pages.start <= value && !found->pages.holds(place))
      is_mapping_reached_[found - mappings_.begin()] = true;
  }

  const Memory& memory_;
  const HostKnowledge& host_;
  std::vector<bool> is_reached_;
  std::deque<Address> pending_;
  std::vector<Resource> mappings_;
  std::vector<bool> is_mapping_reached_;
};

}  // namespace

Unreachable find_unreachable(const Memory& memory, const HostKnowledge& host, Period running) {
  return Marker(memory, host, running).rest();
}

}  // namespace lifetime::snapshot
