#include "harness/meters/snapshot/tracked_heap.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <span>

#include "harness/meters/snapshot/memory_map.hpp"

namespace lifetime::snapshot {
namespace {

/// From here on it gives its addresses back too, which count against `ulimit -v`.
constexpr std::size_t least_unmapped = std::size_t{1} << 20;

constexpr std::size_t huge_page_size = std::size_t{2} << 20;

std::uint32_t class_for(std::size_t size) {
  if (size <= 512) return size == 0 ? 0 : static_cast<std::uint32_t>((size - 1) / 16);
  const auto doublings = static_cast<std::uint32_t>(std::bit_width(size - 1)) - 10;
  return 32 + 4 * doublings + static_cast<std::uint32_t>((size - 1) >> (7 + doublings)) - 4;
}

/// Native code that writes a little too far gets away with it under libc's allocator, and a
/// pointer to the end of a block must not be one to the next.
std::size_t padded(std::size_t size, BlockKind kind) {
  return kind == BlockKind::native ? size + 8 : size;
}

bool add_slots(std::uint32_t size_class) {
  SizeClass& own = size_classes[size_class];
  const std::size_t size = slot_size(size_class);
  const auto more = static_cast<std::uint32_t>(std::max<std::size_t>(least_returned / size, 1));
  if ((own.mapped_slots + more) * size > (Address{1} << class_bits) - first_slot_offset)
    return false;
  const Block first = block_in_slot(size_class, own.mapped_slots);
  const Block end = block_in_slot(size_class, own.mapped_slots + more);
  const Address data_end = size < least_unmapped ? end.start : first.start + page_size;
  if (!extend_mapping(first.start, data_end)) return false;
  if (!extend_mapping(address_of(first.info), address_of(end.info))) {
    unmap({page_ceiling(first.start), page_ceiling(data_end)});
    return false;
  }
  own.mapped_slots += more;
  return true;
}

/// The number of its first slot, plus one. The interpreter leaves stale words to its own blocks,
/// so those of native code are kept apart, unless they are large and that is too dear.
std::uint32_t& free_list_for(std::uint32_t size_class, std::uint16_t foreign_heap, BlockKind kind,
                             std::uint32_t origin) {
  constinit static std::array<std::array<std::uint32_t, 8>, size_class_count> firsts{};
  const bool is_native =
      (kind == BlockKind::native || origin != 0) && slot_size(size_class) <= page_size;
  const int group = keeps_objects_apart && kind == BlockKind::object ? 1 + foreign_heap : 0;
  return firsts[size_class][2 * group + (is_native ? 1 : 0)];
}

[[gnu::always_inline]] inline void add_to_free_slots(const Block& block) {
  BlockInfo& info = *block.info;
  const ForeignSlot slot = block.size_class == foreign_class
                               ? foreign_slot(block.slot)
                               : ForeignSlot{0, static_cast<std::uint16_t>(block.size_class)};
  info.size = std::exchange(free_list_for(slot.size_class, slot.heap, info.kind, info.origin),
                            block.slot + 1);
  info.state = BlockState::free;
}

Range beyond_first_page(const Block& block) {
  return {block.start + page_size, block.start + slot_size(block.size_class)};
}

void give_pages_back(const Block& block) {
  const std::size_t size = room_of(block);
  const bool is_unmapped = size >= least_unmapped && block.size_class != foreign_class;
  if (is_unmapped) unmap(beyond_first_page(block));
  wipe({block.start, block.start + (is_unmapped ? page_size : size)});
}

/// The large slots that were freed last, oldest first. Their page faults would cost more than all
/// else that is done with them.
class WarmSlots {
 public:
  void add(const Block& block) {
    if (2 * room_of(block) > most_warm_bytes) return give_pages_back(block);
    while (count_ == slots_.size() || bytes_ + room_of(block) > most_warm_bytes) {
      give_pages_back(slots_.front());
      take(slots_.front());
    }
    slots_[count_++] = block;
    bytes_ += room_of(block);
  }

  std::size_t bytes() const { return bytes_; }

  /// Whether it was one of them.
  [[gnu::noinline]] bool take(Block block) {
    const std::span all = std::span(slots_).first(count_);
    if (std::ranges::remove(all, block.start, &Block::start).empty()) return false;
    --count_;
    bytes_ -= room_of(block);
    return true;
  }

 private:
  std::array<Block, 64> slots_{};
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
};

constinit WarmSlots warm_slots;

[[gnu::noinline]] void set_large_slot_aside(Block block) {
  block.size_class == foreign_class ? give_pages_back(block) : warm_slots.add(block);
}

[[gnu::always_inline]] inline Block take_free_slot(std::uint32_t size_class,
                                                   std::uint16_t foreign_heap, BlockKind kind,
                                                   std::uint32_t origin) {
  std::uint32_t& first = free_list_for(size_class, foreign_heap, kind, origin);
  while (first != 0 && !this_thread.wants_new_slots) {
    const Block block = block_in_slot(foreign_heap == 0 ? size_class : foreign_class, first - 1);
    first = block.info->size;
    if (block.info->is_retired) continue;
    if (first != 0 && foreign_heap == 0) {
      const Block next = block_in_slot(size_class, first - 1);
      __builtin_prefetch(next.info);
      __builtin_prefetch(&at<char>(next.start));
    }
    if (slot_size(size_class) < least_returned)
      std::memset(&at<char>(block.start), 0, slot_size(size_class));
    return block;
  }
  return {};
}

[[gnu::noinline]] Block take_new_slot(std::uint32_t size_class) {
  SizeClass& own = size_classes[size_class];
  if (own.slots == own.mapped_slots && !add_slots(size_class)) return {};
  return block_in_slot(size_class, own.slots++);
}

/// Without it the slot is free again.
[[gnu::noinline]] bool map_rest(Block block, BlockKind kind) {
  if (!map_exactly(beyond_first_page(block), PROT_READ | PROT_WRITE)) {
    add_to_free_slots(block);
    return false;
  }
  // A page fault costs more than all that a scan does with a page of its tables.
  if (kind == BlockKind::own && slot_size(block.size_class) >= huge_page_size)
    madvise(&at<char>(block.start), slot_size(block.size_class), MADV_HUGEPAGE);
  return true;
}

[[gnu::always_inline]] inline void* begin_block(const Block& block, std::size_t size,
                                                BlockKind kind, std::uint32_t origin) {
  const BlockTags tags{.period = kind == BlockKind::own ? nobodys : period_here(),
                       .generation = block.info->generation + 1U,
                       .origin = origin,
                       .kind = kind,
                       .state = BlockState::live};
  *block.info = {tags, static_cast<std::uint32_t>(size)};
  if (heap_policy && kind != BlockKind::own) heap_policy->note_allocation(block);
  if (kind == BlockKind::object) {
    objects_made.store(objects_made.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    ++this_thread.objects_made;
  }
  if (origin != 0) {
    const std::uint32_t number = newest_count.load(std::memory_order_relaxed);
    newest_blocks[number % newest_blocks.size()] = block.start;
    newest_count.store(number + 1, std::memory_order_relaxed);
  }
  return &at<char>(block.start);
}

[[gnu::cold]] void* refuse(std::size_t size) {
  constexpr std::size_t beyond_any_machine = std::size_t{1} << 42;
  if (heap_policy && size < beyond_any_machine) heap_policy->note_shortage();
  return nullptr;
}

}  // namespace

std::size_t warm_bytes() { return warm_slots.bytes(); }

bool fits_its_slot(const Block& block, std::size_t size) {
  return size < largest_block / 2 &&
         slot_size(class_for(padded(size, block.info->kind))) == room_of(block);
}

void* allocate_block(std::size_t size, std::size_t alignment, BlockKind kind,
                     std::uint32_t origin) {
  if (size > largest_block - 8 || alignment > largest_block) return refuse(size);
  if (heap_policy && kind != BlockKind::own)
    alignment = std::max(alignment, heap_policy->alignment_for(size));
  std::size_t room = padded(size, kind);
  if (alignment > 16) room = std::bit_ceil(std::max(room, alignment));
  const std::uint32_t size_class = class_for(room);
  std::unique_lock locked(heap_lock);
  Block block = take_free_slot(size_class, 0, kind, origin);
  if (!block) block = take_new_slot(size_class);
  const bool is_warm = block && slot_size(size_class) >= least_returned && warm_slots.take(block);
  if (!block || (slot_size(size_class) >= least_unmapped && !is_warm && !map_rest(block, kind)))
    return refuse(size);
  void* start = begin_block(block, size, kind, origin);
  locked.unlock();
  return is_warm ? std::memset(start, 0, (size + 7) / 8 * 8) : start;
}

void* allocate_foreign_block(std::size_t size, std::uint16_t heap, std::uint32_t origin,
                             void* (*take)(std::size_t)) {
  if (size > largest_block - 8) return nullptr;
  const auto size_class = static_cast<std::uint16_t>(class_for(size));
  std::unique_lock locked(heap_lock);
  Block block = take_free_slot(size_class, heap, BlockKind::object, origin);
  if (!block) {
    // It may free other blocks.
    locked.unlock();
    const Address start = address_of(take(slot_size(size_class)));
    locked.lock();
    std::uint32_t& count = size_classes[foreign_class].slots;
    if (start == 0 || !add_foreign_slot(count, {start, size_class, heap})) return nullptr;
    block = block_in_slot(foreign_class, count++);
  }
  return begin_block(block, size, BlockKind::object, origin);
}

void recycle(const Block& block) {
  if (room_of(block) >= least_returned) set_large_slot_aside(block);
  add_to_free_slots(block);
}

}  // namespace lifetime::snapshot
