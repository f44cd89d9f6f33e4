#include "harness/meters/snapshot/memory.hpp"

#include <algorithm>

#include "harness/meters/snapshot/fork.hpp"

namespace lifetime::snapshot {
namespace {

std::vector<Range> without(const std::vector<Range>& ranges, Range gap) {
  std::vector<Range> rest;
  for (const Range& range : ranges) {
    for (const Range part : {Range{range.start, std::min(range.end, gap.start)},
                             Range{std::max(range.start, gap.end), range.end}}) {
      if (part.start < part.end) rest.push_back(part);
    }
  }
  return rest;
}

}  // namespace

Memory::Memory(Address stack_in_use) {
  for (std::uint32_t size_class = 0; size_class <= foreign_class; ++size_class) {
    slots_[size_class] = size_classes[size_class].slots;
    firsts_[size_class + 1] = firsts_[size_class] + slots_[size_class];
  }
  for (std::uint32_t slot = 0; slot < slots_[foreign_class]; ++slot)
    foreign_.push_back(block_in_slot(foreign_class, slot));
  std::ranges::sort(foreign_, {}, &Block::start);
  extents_.resize(slot_count());
  for_each_block([&](const Block& block) {
    extents_[number_of(block)] = std::min<std::uint32_t>(block.info->size + 1, UINT8_MAX);
  });

  std::vector<Range> candidates;
  for (Region region : private_regions()) {
    if (region.is_writable && !region.is_main_stack) old_data_.push_back(region);
    if (region.holds(stack_in_use) && region.is_main_stack) {
      idle_stack_ = {stack_in_use, region.end};
      continue;
    }
    if (region.holds(stack_in_use)) region.start = stack_in_use;
    candidates.push_back(region);
  }
  for (const Range own : {block_range, info_range, stack_of_the_fork(), own_module()}) {
    candidates = without(candidates, own);
    old_data_ = without(old_data_, own);
  }
  for (const Range& range : old_data_) {
    for (Address gigabyte = range.start >> 30U; gigabyte <= range.end >> 30U; ++gigabyte)
      gigabytes_in_use_[gigabyte % gigabytes_in_use_.size()] = true;
  }
  for (const Range& range : candidates) touched_.visit(range, [&](Range part) { add_root(part); });
}

void Memory::add_root(Range range) {
  auto next = std::ranges::upper_bound(foreign_, range.start, {}, &Block::start);
  if (next != foreign_.begin()) --next;
  for (; next != foreign_.end() && next->start < range.end; ++next) {
    if (range.start < next->start) roots_.push_back({range.start, next->start});
    range.start = std::max(range.start, next->start + room_of(*next));
  }
  if (range.start < range.end) roots_.push_back(range);
}

bool Memory::is_in_regions(Address start, std::size_t size) const {
  Range& region = recent_regions_[(start >> 16U) % recent_regions_.size()];
  if (!region.holds(start)) {
    const auto next = std::ranges::upper_bound(old_data_, start, {}, &Range::end);
    if (next == old_data_.end() || !next->holds(start)) return false;
    region = *next;
  }
  return start + size <= region.end || is_in_regions(region.end, start + size - region.end);
}

bool Memory::can_read(Address start, std::size_t size) const {
  const Block block = allocated_block_at(start);
  return block ? start + size <= block.start + block.info->size : is_old_data(start, size);
}

}  // namespace lifetime::snapshot
