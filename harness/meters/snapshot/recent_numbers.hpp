#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "harness/meters/snapshot/observed.hpp"

namespace lifetime::snapshot {

/// Numbers below 2^17, by a hash. Each entry is one word, so that threads share it without a lock.
template <unsigned Bits>
class RecentNumbers {
 public:
  static constexpr std::uint32_t unknown = UINT32_MAX;

  [[gnu::always_inline]] std::uint32_t find(std::uint64_t key) const {
    for (const std::atomic<std::uint64_t>& entry : entries_[place_of(key)]) {
      const std::uint64_t word = entry.load(std::memory_order_relaxed);
      if ((word ^ hash_of(key)) <= number_mask && word != 0) return word & number_mask;
    }
    return unknown;
  }

  void put(std::uint64_t key, std::uint32_t number) {
    auto& [newer, older] = entries_[place_of(key)];
    const std::uint64_t first = newer.load(std::memory_order_relaxed);
    if ((first ^ hash_of(key)) > number_mask) older.store(first, std::memory_order_relaxed);
    newer.store((hash_of(key) & ~number_mask) | number, std::memory_order_relaxed);
  }

  template <class Search>
  [[gnu::always_inline]] std::uint32_t get(std::uint64_t key, Search search) {
    if (const std::uint32_t known = find(key); known != unknown) return known;
    const std::uint32_t number = search();
    put(key, number);
    return number;
  }

 private:
  static constexpr std::uint64_t number_mask = (1U << 17U) - 1;

  static std::uint64_t hash_of(std::uint64_t key) { return hash_with(0, key ^ key >> 29U); }
  static std::size_t place_of(std::uint64_t key) { return hash_of(key) >> (64 - Bits) >> 1U; }

  /// With one entry for each hash, two busy keys would push each other out for good.
  std::array<std::array<std::atomic<std::uint64_t>, 2>, 1U << (Bits - 1)> entries_;
};

}  // namespace lifetime::snapshot
