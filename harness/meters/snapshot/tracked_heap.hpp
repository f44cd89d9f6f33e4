#pragma once

#include <array>
#include <cstddef>

#include "harness/meters/snapshot/foreign_slots.hpp"

// An allocator with an address range of its own. No word from before it was started can point into
// it, blocks begin as zeros, and it writes nothing into them. So a pointer to a block is a pointer
// that the program has stored, and the block is found from it by arithmetic.

namespace lifetime::snapshot {

enum class BlockKind : std::uint8_t {
  native,
  /// From the host's allocator, and from the one for its objects.
  host,
  object,
  /// The meters' own, which are no roots.
  own,
};

enum class BlockState : std::uint8_t { free, live, reported, held_back };

/// One word, which the compiler puts together in a register.
struct BlockTags {
  Period period : 24;
  /// Tells the successive blocks of a slot apart.
  std::uint32_t generation : 8;
  std::uint32_t origin : 24;
  BlockKind kind : 2;
  BlockState state : 2;
  /// Native code has been handed its object.
  bool is_exposed : 1;
  /// A stale word points to the slot. It is not used again, since the word would hide a loss.
  bool is_retired : 1;

  bool is_allocated() const { return state == BlockState::live || state == BlockState::reported; }
};

struct BlockInfo : BlockTags {
  /// In a free slot: the number of the next free one, plus one.
  std::uint32_t size;
};

struct Block {
  Address start = 0;
  BlockInfo* info = nullptr;
  std::uint32_t size_class = 0;
  std::uint32_t slot = 0;

  explicit operator bool() const { return info != nullptr; }
};

/// The sixth byte of every address of the heap, far from where Linux puts anything, and no letter.
inline constexpr unsigned char heap_mark = 0x1d;
inline constexpr unsigned heap_bits = 40;
inline constexpr Address heap_base = Address{heap_mark} << heap_bits;
inline constexpr unsigned class_bits = 33;
/// Small numbers and text, put beside the mark by chance, fall before the first slot.
inline constexpr Address first_slot_offset = Address{3} << 30;
inline constexpr std::size_t largest_block = std::size_t{1} << 30;
/// From here on a free slot gives its pages back, and so is zeros again.
inline constexpr std::size_t least_returned = std::size_t{128} << 10;
inline constexpr std::uint32_t size_class_count = 116;
/// It stands for the size class of all foreign slots.
inline constexpr std::uint32_t foreign_class = size_class_count;
/// What the size classes leave of the range is for mappings.
inline constexpr Range mapping_range{heap_base + (Address{size_class_count} << class_bits),
                                     heap_base + (Address{1} << heap_bits)};
inline constexpr Range block_range{heap_base, mapping_range.start};
inline constexpr Range info_range{mapping_range.end, mapping_range.end + (Address{1} << heap_bits)};

struct SizeClass {
  std::uint32_t slots = 0;
  std::uint32_t mapped_slots = 0;
};

inline constinit std::array<SizeClass, size_class_count + 1> size_classes;

struct SlotShape {
  std::size_t size;
  /// 2^64 over the size, rounded up: every free finds its slot, and a division takes longer.
  std::uint64_t reciprocal;
};

/// Steps of 16 bytes up to 512, and then four for each doubling.
inline constexpr auto slot_shapes = [] {
  std::array<SlotShape, size_class_count> shapes{};
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const std::size_t size = i < 32 ? 16 * (i + 1) : (5 + (i - 32) % 4) << (7 + (i - 32) / 4);
    shapes[i] = {size, UINT64_MAX / size + 1};
  }
  return shapes;
}();

constexpr std::size_t slot_size(std::uint32_t size_class) { return slot_shapes[size_class].size; }
static_assert(slot_size(size_class_count - 1) == largest_block);

inline BlockInfo* info_of_slot(std::uint32_t size_class, std::uint32_t slot) {
  return &at<BlockInfo>(info_range.start + (Address{size_class} << class_bits) +
                        slot * sizeof(BlockInfo));
}

[[gnu::always_inline]] inline Block block_in_slot(std::uint32_t size_class, std::uint32_t slot) {
  const Address start = size_class == foreign_class
                            ? foreign_slot(slot).start
                            : heap_base + (Address{size_class} << class_bits) + first_slot_offset +
                                  slot * slot_size(size_class);
  return {start, info_of_slot(size_class, slot), size_class, slot};
}

inline std::size_t room_of(const Block& block) {
  return slot_size(block.size_class == foreign_class ? foreign_slot(block.slot).size_class
                                                     : block.size_class);
}

/// Whether a slot may have the address. It is quick, for the many words that are no pointers.
inline bool is_tracked(Address address) {
  return block_range.holds(address) || (has_foreign_slots && foreign_slot_at(address) != 0);
}

inline std::uint32_t size_class_at(Address address) {
  return block_range.holds(address) ? (address - heap_base) >> class_bits : foreign_class;
}

/// The slot that the address lies in, whatever its state.
[[gnu::always_inline]] inline Block block_at(Address address) {
  if (!block_range.holds(address)) {
    const std::uint32_t number = has_foreign_slots ? foreign_slot_at(address) : 0;
    return number == 0 ? Block{} : block_in_slot(foreign_class, number - 1);
  }
  const std::uint32_t size_class = size_class_at(address);
  const Address offset = address % (Address{1} << class_bits);
  if (offset < first_slot_offset) return {};
  const auto slot = static_cast<std::uint32_t>(
      __uint128_t{offset - first_slot_offset} * slot_shapes[size_class].reciprocal >> 64U);
  return slot < size_classes[size_class].slots ? block_in_slot(size_class, slot) : Block{};
}

/// How a deep run or `watch` takes part in the program's allocations. None of these may call
/// malloc.
class HeapPolicy {
 public:
  virtual bool refuses(std::uint32_t /*origin*/) { return false; }
  virtual std::size_t alignment_for(std::size_t /*size*/) { return 0; }
  /// It is called under `heap_lock`.
  virtual void note_allocation(const Block&) {}
  /// For an allocation that has failed, and that a larger machine would have had room for.
  virtual void note_shortage() {}
  virtual bool takes_freed(const Block&, Address /*frame*/) { return false; }
  /// Whether an object for which the heap has no room is left to the host's own allocator.
  virtual bool overflows() const { return false; }
  /// Whether realloc always does.
  virtual bool moves_blocks() const { return false; }

 protected:
  ~HeapPolicy() = default;
};

inline constinit HeapPolicy* heap_policy = nullptr;

inline bool is_refused(std::uint32_t origin) {
  return heap_policy && !this_thread.is_shrinking && heap_policy->refuses(origin);
}

/// Whether the block can hold so many bytes without wasting its slot.
bool fits_its_slot(const Block& block, std::size_t size);

/// Zeros. Null if it is too large, or the range has no room.
void* allocate_block(std::size_t size, std::size_t alignment, BlockKind kind, std::uint32_t origin);

/// The same for an object that has to lie in a heap of another allocator, from which `take` gets
/// zeros to which nothing points.
void* allocate_foreign_block(std::size_t size, std::uint16_t heap, std::uint32_t origin,
                             void* (*take)(std::size_t size));

/// So much of the large slots may stay resident when they are free.
inline constinit std::size_t most_warm_bytes = 0;
/// How much does. The caller has `heap_lock`.
std::size_t warm_bytes();

/// Other threads may read the count of an object that was freed, so its slot is only for objects.
inline constinit bool keeps_objects_apart = false;

/// The last blocks that checked code has allocated. Number N is at N modulo the size.
inline constinit std::array<Address, 128> newest_blocks{};
inline constinit std::atomic<std::uint32_t> newest_count = 0;

inline constinit std::atomic<std::uint32_t> objects_made = 0;

/// Makes the slot free. The caller has `heap_lock`. The start of a slot stays readable.
void recycle(const Block& block);

}  // namespace lifetime::snapshot
