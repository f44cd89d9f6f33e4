#include "harness/meters/libc_heap.hpp"

#include <array>
#include <cstddef>

namespace lifetime {

/// The layout of `struct mallinfo2`, and of `struct mallinfo`, whose numbers wrap at 4 GiB.
template <class Number>
struct HeapInfo {  // NOLINT(misc-use-internal-linkage): the C library's functions return it
  std::array<Number, 3> before;
  Number mapped_blocks;
  Number mapped_bytes;
  std::array<Number, 2> between;
  Number used_bytes;
  std::array<Number, 2> after;

  /// A mapped block has two headers.
  std::int64_t total() const {
    return static_cast<Number>(used_bytes + mapped_bytes - sizeof(std::size_t) * mapped_blocks);
  }
};

// Declared here, so that a build for a glibc before 2.33 uses mallinfo2 wherever it finds it.
[[gnu::weak, gnu::visibility("default")]] HeapInfo<std::size_t> wide_heap_info() asm("mallinfo2");
[[gnu::visibility("default")]] HeapInfo<unsigned> narrow_heap_info() asm("mallinfo");

std::int64_t libc_heap_bytes() {
  return wide_heap_info ? wide_heap_info().total() : narrow_heap_info().total();
}

}  // namespace lifetime
