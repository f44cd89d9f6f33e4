#include "harness/hosts/python/private_heap.hpp"

#include <algorithm>
#include <cstring>

#include "harness/hosts/python/python_api.hpp"
#include "harness/meters/heap_counter.hpp"

namespace lifetime::python {
namespace {

std::size_t size_of_debug_block(void* block) {
  return __builtin_bswap64(static_cast<const std::uint64_t*>(block)[-2]);
}

template <int Domain>
struct CountedDomain {
  static inline constinit PyMemAllocatorEx original{};

  static void* counted(void* block) {
    if (block) lifetime_check_heap_count_in(block, size_of_debug_block(block));
    return block;
  }

  static void release(void* block) {
    if (block && !lifetime_check_heap_count_out(block, size_of_debug_block(block), release))
      original.free(original.context, block);
  }

  static void* malloc(void*, std::size_t size) {
    return counted(original.malloc(original.context, size));
  }

  static void* calloc(void*, std::size_t items, std::size_t size) {
    return counted(original.calloc(original.context, items, size));
  }

  static void* realloc(void*, void* block, std::size_t size) {
    void* moved = malloc(nullptr, size);
    if (!moved || !block) return moved;
    std::memcpy(moved, block, std::min(size, size_of_debug_block(block)));
    release(block);
    return moved;
  }

  /// If it does not come from malloc.
  static void install() {
    PyMemAllocatorEx found{};
    PyMem_GetAllocator(Domain, &found);
    HeapTotals before;
    HeapTotals after;
    constexpr std::int64_t probed = 1 << 20;
    lifetime_check_heap_totals(&before);
    void* block = found.malloc(found.context, probed);
    lifetime_check_heap_totals(&after);
    found.free(found.context, block);
    if (after.bytes - before.bytes > probed / 2) return;
    original = found;
    PyMemAllocatorEx own{nullptr, malloc, calloc, realloc,
                         [](void*, void* freed) { release(freed); }};
    PyMem_SetAllocator(Domain, &own);
  }

  static void uninstall() {
    if (original.malloc) PyMem_SetAllocator(Domain, &original);
  }
};

}  // namespace

void count_private_heap() {
  if (!lifetime_check_heap_totals) return;
  CountedDomain<raw_domain>::install();
  CountedDomain<memory_domain>::install();
  CountedDomain<object_domain>::install();
}

void stop_counting_private_heap() {
  CountedDomain<raw_domain>::uninstall();
  CountedDomain<memory_domain>::uninstall();
  CountedDomain<object_domain>::uninstall();
}

}  // namespace lifetime::python
