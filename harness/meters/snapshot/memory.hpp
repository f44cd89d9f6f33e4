#pragma once

#include <bitset>
#include <vector>

#include "harness/meters/snapshot/memory_map.hpp"
#include "harness/meters/snapshot/tracked_heap.hpp"

namespace lifetime::snapshot {

/// A pointer without the tag that a program may keep in its top bits.
constexpr Address untagged(Address word) { return word & ((Address{1} << 48U) - 1); }

/// The process, as a fork sees it.
class Memory {
 public:
  /// `stack_in_use` is where the part of the caller's stack begins that is no leftover. With 0,
  /// all of it counts.
  explicit Memory(Address stack_in_use);

  /// All memory outside the tracked heap that can hold a pointer into it.
  const std::vector<Range>& roots() const { return roots_; }
  /// The main thread's stack, if it is the caller's. It is no root then: the frames that are in
  /// use are older than any test, and their unwritten slots are full of what tests left there.
  Range idle_stack() const { return idle_stack_; }

  /// Whether it is writable memory of the program's, outside the tracked heap.
  bool is_old_data(Address start, std::size_t size) const {
    return may_be_old_data(start) && is_in_regions(start, size);
  }
  /// It is quick, for the many words that are no pointers.
  bool may_be_old_data(Address address) const {
    return gigabytes_in_use_[(address >> 30U) % gigabytes_in_use_.size()];
  }
  bool can_read(Address start, std::size_t size) const;

  /// The program's block that has this address, if it is allocated.
  [[gnu::always_inline]] Block allocated_block_at(Address address) const {
    Block block = slot_at(address);
    if (block && !is_inside(block, address)) block.info = nullptr;
    return block;
  }
  /// The same in two steps, of which the first reads no table.
  [[gnu::always_inline]] Block slot_at(Address address) const {
    Block block = block_at(address);
    if (block.slot >= slots_[block.size_class]) block.info = nullptr;
    return block;
  }
  [[gnu::always_inline]] bool is_inside(const Block& slot, Address address) const {
    const std::uint8_t extent = extents_[number_of(slot)];
    const Address offset = address - slot.start;
    return offset < extent || (extent == UINT8_MAX && offset <= slot.info->size);
  }
  void prefetch_extent(const Block& slot) const { __builtin_prefetch(&extents_[number_of(slot)]); }

  /// Numbers the slots, for tables beside the heap.
  std::size_t number_of(const Block& block) const { return firsts_[block.size_class] + block.slot; }
  std::size_t slot_count() const { return firsts_.back(); }

  /// The allocated ones, by address.
  template <class Visit>
  void for_each_block(Visit visit) const {
    const auto visit_foreign = [&](bool is_below) {
      for (const Block& block : foreign_) {
        if ((block.start < heap_base) == is_below && block.info->is_allocated()) visit(block);
      }
    };
    visit_foreign(true);
    for (std::uint32_t size_class = 0; size_class < size_class_count; ++size_class) {
      for (std::uint32_t slot = 0; slot < slots_[size_class]; ++slot) {
        const Block block = block_in_slot(size_class, slot);
        if (block.info->is_allocated() && block.info->kind != BlockKind::own) visit(block);
      }
    }
    visit_foreign(false);
  }

  /// Calls `visit` with the place and the value of each word of the block that may be a pointer.
  template <class Visit>
  void for_each_word(const Block& block, Visit visit) const {
    const Range whole{block.start, block.start + (block.info->size + 7) / 8 * 8};
    const auto visit_part = [&](Range part) {
      for_each_word(part, visit);
      if (block.info->kind == BlockKind::native ||
          (block.info->kind == BlockKind::host && block.info->origin != 0))
        for_each_unaligned_pointer(part, visit);
    };
    block.info->size < 16 * page_size ? visit_part(whole) : touched_.visit(whole, visit_part);
  }

  template <class Visit>
  static void for_each_word(Range range, Visit visit) {
    for (Address place = (range.start + 7) / 8 * 8; place + 8 <= range.end; place += 8) {
      if (const Address word = at<Address>(place); word >= page_size) visit(place, untagged(word));
    }
  }

 private:
  void add_root(Range range);
  bool is_in_regions(Address start, std::size_t size) const;

  /// As a packed struct has them.
  template <class Visit>
  static void for_each_unaligned_pointer(Range range, Visit visit) {
    constexpr Address mark_offset = heap_bits / 8;
    for (Address next = range.start + mark_offset; next + 3 <= range.end; ++next) {
      next = address_of(__builtin_memchr(&at<char>(next), heap_mark, range.end - 2 - next));
      if (next == 0) return;
      Address word = 0;
      __builtin_memcpy(&word, &at<char>(next - mark_offset), sizeof word);
      if ((next - mark_offset) % 8 != 0 && word == untagged(word)) visit(next - mark_offset, word);
    }
  }

  std::array<std::uint32_t, foreign_class + 1> slots_{};
  std::array<std::size_t, foreign_class + 2> firsts_{};
  /// By the number of the slot: its block's size plus one, as far as a byte goes, or 0 for none. A
  /// scan mostly waits for memory, and this is a twelfth of all `BlockInfo`.
  std::vector<std::uint8_t> extents_;
  /// By address.
  std::vector<Block> foreign_;
  TouchedPages touched_;
  std::vector<Range> old_data_;
  std::bitset<1U << 17U> gigabytes_in_use_;
  mutable std::array<Range, 1024> recent_regions_;
  std::vector<Range> roots_;
  Range idle_stack_;
};

}  // namespace lifetime::snapshot
