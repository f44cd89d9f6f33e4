#pragma once

#include <span>

#include "harness/meters/snapshot/tracked_heap.hpp"

// Freed blocks are held back for a while, unchanged. So a second free is recognised, a late write
// shows as a change, and a late read gives what it would most likely have given without us.

namespace lifetime::snapshot {

struct Misuse {
  enum class Kind : std::uint8_t { freed_twice, written_after_release };

  Kind kind = Kind::freed_twice;
  Address block = 0;
  /// As it was when it was freed. A block from before the meters has only a size.
  BlockInfo info{};
  Period period = nobodys;
  /// Origins, where they are known.
  std::uint32_t freed_at = 0;
  std::uint32_t freed_again_at = 0;
};

void free_block(const Block& block, std::uint32_t origin);

/// The same for a block from before the meters. It is wiped after the next snapshot, and then
/// given to `release`; without one it stays readable for good.
void free_old_block(Range block, std::uint32_t origin, void (*release)(void*));

/// Looks for changes in all that is held back, and wipes the old blocks: their words are stale.
void check_quarantine();

/// Since they were last forgotten.
std::span<const Misuse> misuses();
void forget_misuses();

}  // namespace lifetime::snapshot
