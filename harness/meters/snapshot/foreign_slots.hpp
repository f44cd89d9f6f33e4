#pragma once

#include "harness/meters/snapshot/observed.hpp"

// A collector may find its objects by walking its own allocator's pages. So the tracked heap takes
// the slots for those from that allocator, for good, and knows them through a table.

namespace lifetime::snapshot {

struct ForeignSlot {
  Address start = 0;
  std::uint16_t size_class = 0;
  /// Which of the other allocator's heaps has it, from 1.
  std::uint16_t heap = 0;
};

inline constinit bool has_foreign_slots = false;

const ForeignSlot& foreign_slot(std::uint32_t number);

/// The number of the slot that has this address near its start, plus one; or 0.
std::uint32_t foreign_slot_at(Address address);

/// The caller has `heap_lock`. False if the tables have no room.
bool add_foreign_slot(std::uint32_t number, const ForeignSlot& slot);

}  // namespace lifetime::snapshot
