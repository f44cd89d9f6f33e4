#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "harness/meters/snapshot/observed.hpp"

namespace lifetime::snapshot {

/// The return addresses that a walk up the stack has read: their places, and a hash of them.
class Trail {
 public:
  static constexpr std::size_t most_offsets = 10;
  /// In words from the first frame, which has none. Unused ones are 0.
  using Offsets = std::array<std::uint16_t, most_offsets>;

  /// `context` is all else that the walk's result depends on.
  Trail(Address first_frame, std::uint64_t context)
      : first_frame_(first_frame), hash_(hash_with(context, return_address(first_frame))) {}

  void add(Address frame) {
    hash_ = hash_with(hash_, return_address(frame));
    const Address words = (frame - first_frame_) / 8;
    if (count_ < most_offsets && words <= UINT16_MAX) offsets_[count_++] = words;
  }

  /// For a walk that has not gone from one return address to the next.
  void add_result(std::uint64_t result) { hash_ = hash_with(hash_, result); }

  Address first_frame() const { return first_frame_; }
  std::uint64_t hash() const { return hash_; }
  const Offsets& offsets() const { return offsets_; }

  static Address return_address(Address frame) { return at<Address>(frame - 8); }

 private:
  Address first_frame_;
  std::uint64_t hash_;
  Offsets offsets_{};
  std::size_t count_ = 0;
};

/// A number below 2^17 for each recent walk. A walk waits for memory at each frame, and a program
/// repeats itself. So each entry names the two that have followed it last, and those are tried
/// first. The same return addresses at the same places are the same walk, since the size of a
/// frame follows from its return address. Threads share it without a lock: an entry that is half
/// written matches no hash.
template <unsigned Bits>
class RecentWalks {
 public:
  using Place = std::uint16_t;
  static constexpr std::uint32_t unknown = UINT32_MAX;

  /// `trail` has only its first frame, and the stack can be read up to `top`. `last` is the place
  /// of the thread's last walk, and moves on.
  [[gnu::always_inline]] std::uint32_t foresee(const Trail& trail, Address top, Place& last) const {
    for (const std::atomic<Place>& successor : entries_[last].successors) {
      const Place place = read(successor);
      const Entry& entry = entries_[place];
      std::uint64_t hash = trail.hash();
      for (const std::atomic<std::uint16_t>& offset : entry.offsets) {
        const Address frame = trail.first_frame() + Address{8} * read(offset);
        if (frame == trail.first_frame() || frame > top) break;
        hash = hash_with(hash, Trail::return_address(frame));
      }
      if (const std::uint32_t number = entry.number_for(hash); number != unknown) {
        last = place;
        __builtin_prefetch(&entries_[read(entry.successors[0])]);
        return number;
      }
    }
    return unknown;
  }

  /// For a whole trail, which was not foreseen.
  template <class Find>
  std::uint32_t get(const Trail& trail, Place& last, Find find) {
    auto& [newer, older] = places_[trail.hash() >> (64 - Bits)];
    Place place = read(newer);
    std::uint32_t number = entries_[place].number_for(trail.hash());
    if (number == unknown) number = entries_[place = read(older)].number_for(trail.hash());
    if (number == unknown) {
      number = find();
      place = add_entry(trail, number);
      put_first(newer, older, place);
    }
    auto& [likelier, other] = entries_[std::exchange(last, place)].successors;
    put_first(likelier, other, place);
    return number;
  }

 private:
  static constexpr std::uint64_t number_mask = (1U << 17U) - 1;

  struct alignas(32) Entry {
    std::atomic<std::uint64_t> hash_and_number;
    std::array<std::atomic<Place>, 2> successors;
    std::array<std::atomic<std::uint16_t>, Trail::most_offsets> offsets;

    std::uint32_t number_for(std::uint64_t hash) const {
      const std::uint64_t both = read(hash_and_number);
      return (both ^ hash) <= number_mask ? both & number_mask : unknown;
    }
  };

  template <class Value>
  static Value read(const std::atomic<Value>& value) {
    return value.load(std::memory_order_relaxed);
  }

  static void put_first(std::atomic<Place>& first, std::atomic<Place>& second, Place place) {
    if (read(first) == place) return;
    second.store(read(first), std::memory_order_relaxed);
    first.store(place, std::memory_order_relaxed);
  }

  /// In the order of their first use, which is also the order in which they are read.
  Place add_entry(const Trail& trail, std::uint32_t number) {
    const Place place = added_++ % entries_.size();
    Entry& entry = entries_[place];
    entry.hash_and_number.store((trail.hash() & ~number_mask) | number, std::memory_order_relaxed);
    for (std::size_t i = 0; i < entry.offsets.size(); ++i)
      entry.offsets[i].store(trail.offsets()[i], std::memory_order_relaxed);
    return place;
  }

  std::array<Entry, 1U << Bits> entries_;
  /// By hash.
  std::array<std::array<std::atomic<Place>, 2>, 1U << Bits> places_;
  std::atomic<std::uint32_t> added_;
};

}  // namespace lifetime::snapshot
