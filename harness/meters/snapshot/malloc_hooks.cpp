#include "harness/meters/snapshot/malloc_hooks.hpp"

#include <malloc.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "harness/meters/heap_counter.hpp"
#include "harness/meters/snapshot/origins.hpp"
#include "harness/meters/snapshot/quarantine.hpp"
#include "harness/meters/snapshot/redirection.hpp"

namespace lifetime::snapshot {
namespace {

struct Originals {
  Address malloc, calloc, realloc, memalign, aligned_alloc, posix_memalign, free, usable_size;
};
constinit Originals originals{};
/// Whoever may be handed one of our blocks has to know them before there is one.
constinit std::atomic<bool> is_malloc_taken_over = false;

void free_in_libc(void* block) { std::bit_cast<decltype(&::free)>(originals.free)(block); }

/// A worker's guarded run has one.
const HeapObserver* heap_observer() {
  return lifetime_check_heap_observer ? lifetime_check_heap_observer() : nullptr;
}

void* allocate_aligned(std::size_t alignment, std::size_t size, Address frame) {
  if (is_malloc_taken_over.load(std::memory_order_relaxed)) {
    if (void* block = allocate_block(size, alignment, BlockKind::native, origin_above(frame)))
      return block;
  }
  return alignment <= 16
             ? std::bit_cast<decltype(&::calloc)>(originals.calloc)(1, size)
             : std::bit_cast<decltype(&::memalign)>(originals.memalign)(alignment, size);
}

void* allocate_native(std::size_t size, Address frame) { return allocate_aligned(16, size, frame); }

void free_native(void* block, Address frame) {
  const Address start = address_of(block);
  if (!block || (lifetime_check_heap_diverts && lifetime_check_heap_diverts(block))) return;
  if (block_range.holds(start)) return free_tracked(start, frame);
  const int before = errno;
  // libc has the better words for what is no block of its own.
  const std::size_t size = old_block_size(block);
  size == 0 ? free_in_libc(block)
            : free_old_block({start, start + size}, origin_above(frame, 1), free_in_libc);
  errno = before;
}

void* hooked_malloc(std::size_t size) {
  return allocate_native(size, address_of(__builtin_dwarf_cfa()));
}

void* hooked_calloc(std::size_t items, std::size_t item_size) {
  std::size_t size = 0;
  if (__builtin_mul_overflow(items, item_size, &size)) size = SIZE_MAX;
  return allocate_native(size, address_of(__builtin_dwarf_cfa()));
}

void* hooked_memalign(std::size_t alignment, std::size_t size) {
  return allocate_aligned(alignment, size, address_of(__builtin_dwarf_cfa()));
}

int hooked_posix_memalign(void** block, std::size_t alignment, std::size_t size) {
  if (alignment < sizeof(void*) || !std::has_single_bit(alignment)) return EINVAL;
  void* made = allocate_aligned(alignment, size, address_of(__builtin_dwarf_cfa()));
  if (made) *block = made;
  return made ? 0 : ENOMEM;
}

void hooked_free(void* block) { free_native(block, address_of(__builtin_dwarf_cfa())); }

void* hooked_realloc(void* block, std::size_t size) {
  const Address frame = address_of(__builtin_dwarf_cfa());
  if (!block) return allocate_native(size, frame);
  if (size == 0) {
    free_native(block, frame);
    return nullptr;
  }
  if (block_range.holds(address_of(block)))
    return resize_tracked(address_of(block), size, frame, allocate_native);
  if (size >= largest_block)
    return std::bit_cast<decltype(&::realloc)>(originals.realloc)(block, size);
  void* moved = allocate_native(size, frame);
  if (!moved) return nullptr;
  std::memcpy(moved, block, std::min(size, old_block_size(block)));
  free_native(block, frame);
  return moved;
}

std::size_t hooked_usable_size(void* start) {
  const Block block = block_at(address_of(start));
  return block ? block.info->size : old_block_size(start);
}

/// Once an object is being deallocated nothing keeps it alive, so a pointer to it is borrowed.
void note_borrowing(const Block& block, Address dying) {
  constexpr std::uint32_t largest_entry = 64;
  if (block.info->origin == 0 || block.info->size > largest_entry) return;
  for (std::uint32_t offset = 0; offset + 8 <= block.info->size; offset += 8) {
    if (at<Address>(block.start + offset) != dying) continue;
    Origin& origin = origin_numbered(block.info->origin);
    origin.borrowing_offset = offset;
    origin.borrowed_type = at<Address>(dying + 8);
  }
}

[[gnu::always_inline]] inline Block block_starting_at(Address start) {
  const Block block = block_at(start);
  if (block && block.start == start) return block;
  std::abort();
}

}  // namespace

void free_tracked(Address start, Address frame) {
  const Block block = block_starting_at(start);
  if (const HeapObserver* observer = heap_observer(); observer && block.info->is_allocated()) {
    observer->freed(&at<char>(start), block.info->size);
    if (observer->holds_back && observer->holds_back(&at<char>(start), block.info->size)) return;
  }
  if (this_thread.dying != 0 && block.info->kind == BlockKind::native)
    note_borrowing(block, this_thread.dying);
  free_block(block, origin_above(frame, block.info->is_allocated() ? 1 : 4));
}

void* resize_tracked(Address start, std::size_t size, Address frame,
                     void* (*allocate)(std::size_t, Address)) {
  const Block block = block_starting_at(start);
  const std::size_t old_size = block.info->state == BlockState::free ? 0 : block.info->size;
  if (block.info->is_allocated() && fits_its_slot(block, size) && !heap_observer()) {
    if (size < old_size) std::memset(&at<char>(start + size), 0, old_size - size);
    heap_lock.lock();
    block.info->size = static_cast<std::uint32_t>(size);
    heap_lock.unlock();
    return &at<char>(start);
  }
  void* moved = allocate(size, frame);
  if (!moved) return nullptr;
  std::memcpy(moved, &at<char>(start), std::min(size, old_size));
  free_tracked(start, frame);
  return moved;
}

std::size_t old_block_size(void* block) {
  return originals.usable_size == 0
             ? malloc_usable_size(block)
             : std::bit_cast<decltype(&::malloc_usable_size)>(originals.usable_size)(block);
}

bool take_over_malloc() {
  if (!definer_of("malloc").ends_with("/libc.so.6")) return false;
  const std::array redirections{
      Redirection{"malloc_usable_size", address_of(hooked_usable_size), &originals.usable_size},
      Redirection{"calloc", address_of(hooked_calloc), &originals.calloc},
      Redirection{"memalign", address_of(hooked_memalign), &originals.memalign},
      Redirection{"aligned_alloc", address_of(hooked_memalign), &originals.aligned_alloc},
      Redirection{"posix_memalign", address_of(hooked_posix_memalign), &originals.posix_memalign},
      Redirection{"malloc", address_of(hooked_malloc), &originals.malloc},
      Redirection{"free", address_of(hooked_free), &originals.free},
      Redirection{"realloc", address_of(hooked_realloc), &originals.realloc}};
  if (!redirect(redirections, Sweep::all_memory)) return false;
  is_malloc_taken_over = true;
  return true;
}

}  // namespace lifetime::snapshot
