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
    // With one place for each hash, two busy keys would push each other out for good.
    auto& [newer, older] = entries_[hash >> (64 - Bits) >> 1U];
    const std::uint64_t first = newer.load(std::memory_order_relaxed);
    if ((first ^ hash) <= number_mask) return first & number_mask;
    const std::uint64_t second = older.load(std::memory_order_relaxed);
    if ((second ^ hash) <= number_mask) return second & number_mask;
    const std::uint32_t number = find();
    older.store(first, std::memory_order_relaxed);
    newer.store((hash & ~number_mask) | number, std::memory_order_relaxed);
    return number;
  }

 private:
  std::array<std::array<std::atomic<std::uint64_t>, 2>, 1U << (Bits - 1)> entries_;
};

}  // namespace lifetime::snapshot
