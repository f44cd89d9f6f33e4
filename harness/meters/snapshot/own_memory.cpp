// The meters' containers have addresses of blocks and objects. From here they are no roots.

#include <cstdlib>
#include <new>

#include "harness/meters/snapshot/quarantine.hpp"

using namespace lifetime::snapshot;

void* operator new(std::size_t size) {
  if (void* block = allocate_block(size, 16, BlockKind::own, 0)) return block;
  throw std::bad_alloc();
}

void operator delete(void* start) noexcept {
  if (const Block block = block_at(address_of(start))) free_block(block, 0);
}

void operator delete(void* start, std::size_t) noexcept { operator delete(start); }
