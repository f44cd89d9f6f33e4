#pragma once

#include "harness/meters/snapshot/tracked_heap.hpp"

namespace lifetime::snapshot {

/// Has malloc and its kin use the tracked heap from now on. False if the program has
/// an allocator of its own, or one that cannot tell the size of a block.
bool take_over_malloc();

/// `frame` is the hook's `__builtin_dwarf_cfa()`. It aborts, as libc does, for what is no block.
void free_tracked(Address start, Address frame);

/// Null leaves the block as it was.
void* resize_tracked(Address start, std::size_t size, Address frame,
                     void* (*allocate)(std::size_t size, Address frame));

/// Of a block that libc's allocator, or the one in its place, has made.
std::size_t old_block_size(void* block);

}  // namespace lifetime::snapshot
