#pragma once

#include <cstddef>
#include <cstdint>

// The interface of the preloaded heap counter. Weak, so that the engine loads without it.

namespace lifetime {

struct HeapTotals {
  std::int64_t blocks = 0;
  /// Usable sizes, so a one-byte request counts as the allocator's smallest block.
  std::int64_t bytes = 0;
};

/// Called inside malloc and free, on any thread: it must not allocate.
struct HeapObserver {
  void (*allocated)(void* block, std::size_t size) noexcept;
  void (*freed)(void* block, std::size_t size) noexcept;
  /// May take over a block that is being freed, and give it to `release` later.
  bool (*holds_back)(void* block, std::size_t size, void (*release)(void*)) noexcept = nullptr;
  /// Whether realloc is to move this block. It always may, so a pointer into the old one dangles
  /// even where the allocator happens to have room.
  bool (*wants_moved)(void* block, std::size_t size) noexcept = nullptr;
};

}  // namespace lifetime

extern "C" {
[[gnu::weak, gnu::visibility("default")]] void lifetime_check_heap_totals(
    lifetime::HeapTotals* totals) noexcept;
/// Null ends the observation.
[[gnu::weak, gnu::visibility("default")]] void lifetime_check_heap_observe(
    const lifetime::HeapObserver* observer) noexcept;
/// These two are for an allocator that takes the counter's place.
[[gnu::weak, gnu::visibility("default")]] bool lifetime_check_heap_diverts(void* pointer) noexcept;
[[gnu::weak, gnu::visibility("default")]] const lifetime::HeapObserver*
lifetime_check_heap_observer() noexcept;
/// These two are for an allocator beside the counter. If the second returns true, the block is held
/// back, and `release` will be called to free it again.
[[gnu::weak, gnu::visibility("default")]] void lifetime_check_heap_count_in(
    void* block, std::size_t size) noexcept;
[[gnu::weak, gnu::visibility("default")]] bool lifetime_check_heap_count_out(
    void* block, std::size_t size, void (*release)(void*)) noexcept;

/// From now on, `takes` sees each pointer that is freed before the allocator does, and may keep it.
[[gnu::weak, gnu::visibility("default")]] void lifetime_check_heap_divert(
    bool (*takes)(void* pointer) noexcept) noexcept;
/// Makes this thread's `countdown`th allocation from now fail, or none for 0, and returns what was
/// left of the last countdown.
[[gnu::weak, gnu::visibility("default")]] int lifetime_check_heap_fail(
    int countdown, void (*on_failure)() noexcept) noexcept;
}
