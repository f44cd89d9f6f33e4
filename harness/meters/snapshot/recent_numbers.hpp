#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace lifetime::snapshot {

/// Numbers below 2^17, by a hash. Each entry is one word, so that threads share it without a lock.
template <unsigned Bits>
class RecentNumbers {
 public:
  template <class Find>
  [[gnu::always_inline]] std::uint32_t get(std::uint64_t key, Find find) {
    constexpr std::uint64_t number_mask = (1U << 17U) - 1;
    const std::uint64_t hash = (key ^ key >> 29U) * 0x9e3779b97f4a7c15;
    std::atomic<std::uint64_t>& newer = entries_[hash >> (64 - Bits)];
    const std::uint64_t known = newer.load(std::memory_order_relaxed);
    if ((known ^ hash) <= number_mask) return known & number_mask;
    // With one place for each hash, two busy keys would push each other out for good.
    std::atomic<std::uint64_t>& older = entries_[hash >> (64 - Bits) ^ 1U];
    if (const std::uint64_t other = older.load(std::memory_order_relaxed);
        (other ^ hash) <= number_mask)
      return other & number_mask;
    const std::uint32_t number = find();
    if (known != 0) older.store(known, std::memory_order_relaxed);
    newer.store((hash & ~number_mask) | number, std::memory_order_relaxed);
    return number;
  }

 private:
  std::array<std::atomic<std::uint64_t>, 1U << Bits> entries_;
};

}  // namespace lifetime::snapshot
