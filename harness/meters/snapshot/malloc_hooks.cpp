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
  Address plain_new, aligned_new, grow_in_place, resize;
  std::array<Address, 40> unused;
};
constinit Originals originals{};
/// Whoever may be handed one of our blocks has to know them before there is one.
constinit std::atomic<bool> is_malloc_taken_over = false;

void free_in_allocator(void* block) { std::bit_cast<decltype(&::free)>(originals.free)(block); }

/// A worker's guarded run has one.
const HeapObserver* heap_observer() {
  return lifetime_check_heap_observer ? lifetime_check_heap_observer() : nullptr;
}

void* allocate_aligned(std::size_t alignment, std::size_t size, Address frame) {
  if (is_malloc_taken_over.load(std::memory_order_relaxed)) {
    const std::uint32_t origin = origin_above(frame);
    if (is_refused(origin)) {
      errno = ENOMEM;
      return nullptr;
    }
    if (void* block = allocate_block(size, alignment, BlockKind::native, origin)) return block;
  }
  return alignment <= 16
             ? std::bit_cast<decltype(&::calloc)>(originals.calloc)(1, size)
             : std::bit_cast<decltype(&::memalign)>(originals.memalign)(alignment, size);
}

void* allocate_native(std::size_t size, Address frame) { return allocate_aligned(16, size, frame); }

void free_native(void* block, Address frame) {
  const Address start = address_of(block);
  if (!block || (lifetime_check_heap_diverts && lifetime_check_heap_diverts(block))) return;
  if (is_tracked(start)) return free_tracked(start, frame);
  const int before = errno;
  // The allocator has the better words for what is no block of its own.
  const std::size_t size = old_block_size(block);
  size == 0 ? free_in_allocator(block)
            : free_old_block({start, start + size}, origin_above(frame, 1), free_in_allocator);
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

void* reallocate_native(void* block, std::size_t size, Address frame) {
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

void* hooked_realloc(void* block, std::size_t size) {
  return reallocate_native(block, size, address_of(__builtin_dwarf_cfa()));
}

std::size_t hooked_usable_size(void* start) {
  const Block block = block_at(address_of(start));
  return block ? block.info->size : old_block_size(start);
}

// libc's and the C++ runtime's versions of the following call the ones above. Those of another
// allocator do not.

void* hooked_reallocarray(void* block, std::size_t items, std::size_t item_size) {
  std::size_t size = 0;
  if (__builtin_mul_overflow(items, item_size, &size)) size = SIZE_MAX;
  return reallocate_native(block, size, address_of(__builtin_dwarf_cfa()));
}

char* duplicate(const char* letters, std::size_t size, Address frame) {
  void* copy = allocate_native(size + 1, frame);
  return static_cast<char*>(copy ? std::memcpy(copy, letters, size) : nullptr);
}

char* hooked_strdup(const char* letters) {
  return duplicate(letters, std::strlen(letters), address_of(__builtin_dwarf_cfa()));
}

char* hooked_strndup(const char* letters, std::size_t most) {
  return duplicate(letters, strnlen(letters, most), address_of(__builtin_dwarf_cfa()));
}

/// The program's own runtime has to throw, since this library has another.
void* hooked_new(std::size_t size) {
  void* block = allocate_native(size, address_of(__builtin_dwarf_cfa()));
  return block ? block : std::bit_cast<void* (*)(std::size_t)>(originals.plain_new)(size);
}

void* hooked_aligned_new(std::size_t size, std::size_t alignment) {
  using Original = void* (*)(std::size_t, std::size_t);
  void* block = allocate_aligned(alignment, size, address_of(__builtin_dwarf_cfa()));
  return block ? block : std::bit_cast<Original>(originals.aligned_new)(size, alignment);
}

void* hooked_aligned_nothrow_new(std::size_t size, std::size_t alignment) {
  return allocate_aligned(alignment, size, address_of(__builtin_dwarf_cfa()));
}

std::size_t hooked_xallocx(void* block, std::size_t size, std::size_t extra, int flags) {
  using Original = std::size_t (*)(void*, std::size_t, std::size_t, int);
  return block_range.holds(address_of(block))
             ? hooked_usable_size(block)
             : std::bit_cast<Original>(originals.grow_in_place)(block, size, extra, flags);
}

void* hooked_rallocx(void* block, std::size_t size, int flags) {
  constexpr unsigned alignment_bits = 63;
  if (!block_range.holds(address_of(block)))
    return std::bit_cast<void* (*)(void*, std::size_t, int)>(originals.resize)(block, size, flags);
  const Address frame = address_of(__builtin_dwarf_cfa());
  void* moved = allocate_aligned(std::size_t{1} << (flags & alignment_bits), size, frame);
  if (!moved) return nullptr;
  std::memcpy(moved, block, std::min(size, hooked_usable_size(block)));
  free_native(block, frame);
  return moved;
}

std::vector<Redirection> further_redirections(const LoadedModule& allocator) {
  std::vector<Redirection> all;
  std::size_t unused = 0;
  const auto add = [&](const char* name, auto* hook, Address* original = nullptr) {
    if (allocator.definition_of(name))
      all.push_back({name, address_of(hook), original ? original : &originals.unused.at(unused++)});
  };
  for (const ElfW(Sym) & symbol : allocator.definitions()) {
    const std::string_view name = &allocator.symbol_names()[symbol.st_name];
    if (name.starts_with("_ZdlPv") || name.starts_with("_ZdaPv")) add(name.data(), hooked_free);
  }
  for (const char* name : {"free_sized", "free_aligned_sized", "dallocx", "sdallocx"})
    add(name, hooked_free);
  add("sallocx", hooked_usable_size);
  add("xallocx", hooked_xallocx, &originals.grow_in_place);
  add("rallocx", hooked_rallocx, &originals.resize);
  add("reallocarray", hooked_reallocarray);
  add("strdup", hooked_strdup);
  add("strndup", hooked_strndup);
  add("_Znwm", hooked_new, &originals.plain_new);
  add("_Znam", hooked_new);
  add("_ZnwmSt11align_val_t", hooked_aligned_new, &originals.aligned_new);
  add("_ZnamSt11align_val_t", hooked_aligned_new);
  for (const char* name : {"_ZnwmRKSt9nothrow_t", "_ZnamRKSt9nothrow_t"}) add(name, hooked_malloc);
  for (const char* name :
       {"_ZnwmSt11align_val_tRKSt9nothrow_t", "_ZnamSt11align_val_tRKSt9nothrow_t"})
    add(name, hooked_aligned_nothrow_new);
  return all;
}

/// Once an object is being deallocated nothing keeps it alive, so a pointer to it is borrowed.
void note_borrowing(const Block& block, Address dying) {
  constexpr std::uint32_t largest_entry = 64;
  if (block.info->origin == 0 || block.info->size > largest_entry) return;
  for (std::uint32_t offset = 0; offset + 8 <= block.info->size; offset += 8) {
    if (at<Address>(block.start + offset) != dying) continue;
    Origin& origin = origin_numbered(block.info->origin);
    origin.borrowing_offset = offset;
    origin.borrowed_type = at<Address>(dying + type_offset);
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
    if (observer->holds_back &&
        observer->holds_back(&at<char>(start), block.info->size, hooked_free))
      return;
  }
  if (this_thread.dying != 0 && block.info->kind == BlockKind::native)
    note_borrowing(block, this_thread.dying);
  if (heap_policy && heap_policy->takes_freed(block, frame)) return;
  free_block(block, origin_above(frame, block.info->is_allocated() ? 1 : 4));
}

void* resize_tracked(Address start, std::size_t size, Address frame,
                     void* (*allocate)(std::size_t, Address)) {
  const Block block = block_starting_at(start);
  const std::size_t old_size = block.info->state == BlockState::free ? 0 : block.info->size;
  if (block.info->is_allocated() && fits_its_slot(block, size) && !heap_observer() &&
      !(heap_policy && heap_policy->moves_blocks())) {
    if (size < old_size) std::memset(&at<char>(start + size), 0, old_size - size);
    heap_lock.lock();
    block.info->size = static_cast<std::uint32_t>(size);
    heap_lock.unlock();
    return &at<char>(start);
  }
  this_thread.is_shrinking = size <= old_size;
  void* moved = allocate(size, frame);
  this_thread.is_shrinking = false;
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
  const std::optional<LoadedModule> allocator = definer_of("malloc");
  // A program with an allocator of its own calls that directly.
  if (!allocator || allocator->file().empty() || !allocator->definition_of("malloc_usable_size"))
    return false;
  std::vector redirections{
      Redirection{"malloc_usable_size", address_of(hooked_usable_size), &originals.usable_size},
      Redirection{"calloc", address_of(hooked_calloc), &originals.calloc},
      Redirection{"memalign", address_of(hooked_memalign), &originals.memalign},
      Redirection{"aligned_alloc", address_of(hooked_memalign), &originals.aligned_alloc},
      Redirection{"posix_memalign", address_of(hooked_posix_memalign), &originals.posix_memalign},
      Redirection{"malloc", address_of(hooked_malloc), &originals.malloc},
      Redirection{"free", address_of(hooked_free), &originals.free},
      Redirection{"realloc", address_of(hooked_realloc), &originals.realloc}};
  std::ranges::copy(further_redirections(*allocator), std::back_inserter(redirections));
  if (!redirect(redirections, Sweep::all_memory)) return false;
  is_malloc_taken_over = true;
  return true;
}

}  // namespace lifetime::snapshot
