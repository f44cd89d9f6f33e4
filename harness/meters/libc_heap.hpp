#pragma once

#include <cstdint>

namespace lifetime {

/// The bytes that glibc's allocator has given out, with one header for each block.
std::int64_t libc_heap_bytes();

}  // namespace lifetime
