#pragma once

#include <array>
#include <span>

#include "harness/meters/snapshot/observed.hpp"

namespace lifetime::snapshot {

/// It needs no heap, so it can be in shared memory, or be read while a fault is handled.
template <class Item, std::size_t Room>
class FixedList {
 public:
  /// False if it is full.
  bool add(const Item& item) {
    if (is_full()) return false;
    items_[size_++] = item;
    return true;
  }
  void clear() { size_ = 0; }
  bool is_full() const { return size_ >= Room; }
  // A twin may have overwritten the size.
  std::span<Item> all() { return {items_.data(), std::min(size_, Room)}; }
  std::span<const Item> all() const { return {items_.data(), std::min(size_, Room)}; }

 private:
  std::size_t size_ = 0;
  std::array<Item, Room> items_{};
};

/// A call by checked code in which something is allocated.
struct CallSite {
  /// Its return address.
  Address place = 0;
  /// A hash of its callers, and of the frames below it.
  std::uint64_t context = 0;

  auto operator<=>(const CallSite&) const = default;
};

/// Something that a twin may have lost or miscounted. Only a snapshot can prove it.
struct Suspect {
  /// The same in each twin that shows the same.
  std::uint64_t signature = 0;
  /// 0 for what is no object.
  Address object = 0;
  /// If the twin has made it: which of its blocks that was, from 1, and where that has the object.
  std::uint32_t ordinal = 0;
  std::uint32_t offset = 0;
  /// How far its count has moved beyond its pointers.
  std::int32_t excess = 0;
};

using Suspects = FixedList<Suspect, 32>;

enum class TwinEnding : std::uint8_t {
  /// It was killed, for its time or since it waited for another thread.
  killed,
  /// It met a wall, or crashed for a reason of its own.
  stopped,
  /// It ended the process on purpose, since an allocation had failed.
  aborted,
  /// It has a fault that leaves no doubt.
  convicted,
  finished,
};

/// What a twin tells the process that has forked it.
struct TwinReport {
  TwinEnding ending = TwinEnding::killed;
  std::atomic<bool> is_scanning = false;
  /// Its recipe has a further round.
  bool has_more = false;
  bool has_failed_site = false;
  bool has_met_wall = false;
  Suspects suspects;
  FixedList<CallSite, 1024> sites;
  /// An encoded SuiteEntry.
  FixedList<char, 1U << 17U> sightings;
};

}  // namespace lifetime::snapshot
