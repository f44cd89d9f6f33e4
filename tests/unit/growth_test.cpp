#include "harness/judge/growth.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <random>

namespace lifetime {
namespace {

/// Ten windows of 1,000 iterations after a warm-up; `level` gives the gauge by iterations.
std::vector<Sample> loop_of(Gauge gauge, const std::function<std::int64_t(std::int64_t)>& level) {
  std::vector<Sample> samples;
  for (std::int64_t iterations = 1000; iterations <= 11'000; iterations += 1000) {
    samples.emplace_back(Sample{.iterations = iterations}).*gauge = level(iterations);
  }
  return samples;
}

TEST(Growth, EachGaugeHasItsRule) {
  const auto one_in_100 = [](std::int64_t n) { return n / 100; };
  EXPECT_EQ(steady_growth(loop_of(&Sample::heap_blocks, one_in_100)), Rule::heap_growth);
  EXPECT_EQ(steady_growth(loop_of(&Sample::counter, one_in_100)), Rule::heap_growth);
  EXPECT_EQ(steady_growth(loop_of(&Sample::resident_bytes, one_in_100)), Rule::rss_growth);
  EXPECT_EQ(steady_growth(loop_of(&Sample::blobs_out, one_in_100)), Rule::missed_release);
  EXPECT_EQ(steady_growth(loop_of(&Sample::uncollected_counter, [](auto) { return 3000; })),
            Rule::deferred_release);
}

TEST(Growth, AVectorThatDoublesIsGrowth) {
  const auto capacity = [](std::int64_t n) { return 8 * std::bit_ceil<std::uint64_t>(n); };
  EXPECT_EQ(steady_growth(loop_of(&Sample::heap_bytes, capacity)), Rule::heap_growth);
}

TEST(Growth, AnUnfinishedLoopProvesNothing) {
  std::vector<Sample> samples = loop_of(&Sample::heap_blocks, [](std::int64_t n) { return n; });
  samples.pop_back();
  EXPECT_FALSE(steady_growth(samples));
  EXPECT_TRUE(may_still_grow(samples));
}

TEST(Growth, AnyCacheThatFillsIsClearedAndAnyLeakAboveTheNoiseIsNot) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 1000; ++trial) {
    const auto capacity = static_cast<std::int64_t>(random() % 10'000);
    const auto period = static_cast<std::int64_t>(1 + random() % 100);
    const auto cache = [&](std::int64_t n) { return std::min(n, capacity); };
    const auto leak = [&](std::int64_t n) { return n / period + static_cast<int>(random() % 10); };
    EXPECT_FALSE(steady_growth(loop_of(&Sample::heap_blocks, cache))) << capacity;
    EXPECT_TRUE(steady_growth(loop_of(&Sample::heap_blocks, leak))) << period;
  }
}

TEST(Growth, CostLeavesTheWarmUpOut) {
  const auto level = [](std::int64_t n) { return 4'000'000 + 96 * n; };
  const Cost cost =
      cost_of({LoopLength::full, loop_of(&Sample::heap_bytes, level)}).value_or(Cost{});
  EXPECT_EQ(cost.iterations, 10'000);
  EXPECT_EQ(cost.bytes_per_exchange, 96);
}

}  // namespace
}  // namespace lifetime
