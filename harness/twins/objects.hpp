#pragma once

#include <span>
#include <unordered_set>

#include "harness/meters/snapshot/tracked_heap.hpp"

// Finds objects without a snapshot. It is for twins, which survive reading what is none.

namespace lifetime::snapshot {

bool is_object(Address address);

/// 0 if the block has none.
Address object_in(const Block& block);
/// The same for a copy of a block.
Address object_among(std::span<const Address> words, BlockKind kind);

/// Whether checked code implements the type or one of its bases.
bool is_checked_type(Address type);

/// The starts of the blocks that words lead to from these objects, other than through types,
/// modules and functions.
std::unordered_set<Address> blocks_behind(std::span<const Address> objects);

/// A number or a capsule may be a handle, which only another call can close.
bool may_be_handle(Address object);

}  // namespace lifetime::snapshot
