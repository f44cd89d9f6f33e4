#include "harness/judge/growth.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <random>

namespace lifetime {
namespace {

/// The live blocks after each turn, given the turn's number from 1.
using Heap = std::function<std::int64_t(std::int64_t)>;

constexpr std::int64_t default_iterations = 10'000;

/// Loops as the engine does, with all the time that it wants.
Loop loop_over(const Heap& heap, LoopLength length, Reading level = &Sample::heap_blocks,
               Reading dip = &Sample::blocks_dip) {
  Loop loop{length};
  std::int64_t turn = 0;
  std::int64_t now = 0;
  while (goes_on(loop, {})) {
    const std::int64_t start = now;
    std::int64_t lowest = now;
    for (std::int64_t left = next_window(loop, default_iterations); left > 0; --left) {
      now = heap(++turn);
      lowest = std::min(lowest, now);
    }
    Sample& sample = loop.samples.emplace_back(Sample{.iterations = turn});
    sample.*level = now;
    if (dip) sample.*dip = lowest - start;
  }
  return loop;
}

/// A full loop picks the suspect, and a confirming one in a fresh process decides.
Trend verdict_on(const Heap& heap, Reading level = &Sample::heap_blocks,
                 Reading dip = &Sample::blocks_dip) {
  if (growth_of(loop_over(heap, LoopLength::full, level, dip)).memory != Trend::rising)
    return Trend::flat;
  return growth_of(loop_over(heap, LoopLength::confirming, level, dip)).memory;
}

class Growths : public testing::Test {
 protected:
  /// Small numbers are as likely as large ones.
  std::int64_t up_to(std::int64_t most) {
    const double share = static_cast<double>(random_() % 10'001) / 10'000;
    return std::llround(std::pow(static_cast<double>(most), share));
  }

  Heap loses_at_random(std::int64_t period) {
    return [this, period, lost = std::int64_t{0}](std::int64_t turn) mutable {
      if (turn == 1) lost = 0;
      return lost += random_() % period == 0 ? 1 : 0;
    };
  }

  static constexpr int trials = 150;

 private:
  std::mt19937 random_{1};
};

TEST(Growth, OneStepOfVirtualSizeHidesNoSteadyRiseOfResidentSize) {
  Loop loop{LoopLength::confirming};
  for (std::int64_t window = 0; window <= 64; ++window) {
    loop.samples.push_back({.iterations = 100 * window,
                            .resident_bytes = window * 10'000'000,
                            .virtual_bytes = window < 32 ? 0 : std::int64_t{1} << 30});
  }
  EXPECT_EQ(growth_of(loop).gauge, &Sample::resident_bytes);
  EXPECT_EQ(growth_of(loop).detail.kind, Clause::size_grows);
}

TEST(Growth, AProcessThatCreepsUpAfterAnEarlyRiseHasNoLeak) {
  const auto rising_by = [](std::int64_t late_step) {
    Loop loop{LoopLength::confirming};
    for (std::int64_t window = 0; window <= 64; ++window) {
      loop.samples.push_back(
          {.iterations = 1500 * window,
           .resident_bytes = std::min<std::int64_t>(window, 8) * 140'000 + window / 3 * late_step});
    }
    return growth_of(loop).memory;
  };
  EXPECT_EQ(rising_by(4096), Trend::flat);
  EXPECT_EQ(rising_by(16'384), Trend::rising);
}

TEST(Growth, OnlyARareAndUnevenRiseMayBeChance) {
  const auto losing_one_in = [](std::int64_t period) {
    return loop_over([=](auto turn) { return turn / period; }, LoopLength::confirming);
  };
  EXPECT_TRUE(rises_by_chance(losing_one_in(4000)));
  EXPECT_FALSE(rises_by_chance(losing_one_in(1000)));
  EXPECT_FALSE(rises_by_chance(losing_one_in(1)));
}

TEST(Growth, AScreenEndsWithItsFirstLevelWindow) {
  EXPECT_EQ(loop_over([](auto) { return 5; }, LoopLength::screen).samples.size(), 2U);
  const Loop leaking = loop_over([](auto turn) { return turn; }, LoopLength::screen);
  EXPECT_EQ(growth_of(leaking).memory, Trend::rising);
}

// The limits in these tests are those that docs/reference.md#growth states.
TEST_F(Growths, NoCacheOrPoolUpToTheLimitIsALeak) {
  for (int trial = 0; trial < trials; ++trial) {
    const std::int64_t size = trial == 0 ? 140'000 : up_to(140'000);
    const std::int64_t each = up_to(5);
    const std::int64_t phase = up_to(size) - 1;
    EXPECT_EQ(verdict_on([&](auto turn) { return each * std::min(turn, size); }), Trend::flat)
        << size;
    EXPECT_EQ(verdict_on([&](auto turn) { return each * ((turn + phase) % size); }), Trend::flat)
        << size;
    const std::int64_t pool = up_to(10'000);
    EXPECT_EQ(verdict_on([&](auto turn) { return std::min(turn, size / 2) + turn % pool; }),
              Trend::flat)
        << size << " " << pool;
  }
}

TEST_F(Growths, EveryLossDownToTheLimitIsALeak) {
  for (int trial = 0; trial < trials; ++trial) {
    const std::int64_t period = trial == 0 ? 5000 : up_to(5000);
    const std::int64_t phase = up_to(period) - 1;
    EXPECT_EQ(verdict_on([&](auto turn) { return (turn + phase) / period; }), Trend::rising)
        << period;
    const std::int64_t mean = trial == 0 ? 1000 : up_to(1000);
    EXPECT_EQ(verdict_on(loses_at_random(mean)), Trend::rising) << mean;
  }
}

TEST_F(Growths, ACacheOrASmallPoolHidesNoLeak) {
  for (int trial = 0; trial < trials; ++trial) {
    const std::int64_t period = up_to(2000);
    const std::int64_t size = up_to(100'000);
    const std::int64_t pool = up_to(1000);
    EXPECT_EQ(verdict_on([&](auto turn) { return turn / period + std::min(turn, size); }),
              Trend::rising)
        << period << " " << size;
    EXPECT_EQ(verdict_on([&](auto turn) { return turn / period + turn % pool; }), Trend::rising)
        << period << " " << pool;
  }
}

TEST_F(Growths, ASawtoothIsNoLeakOnAGaugeThatIsReadOnlyBetweenWindows) {
  for (const std::int64_t pool : {333, 999, 1249, 2499, 2500}) {
    EXPECT_NE(verdict_on([&](auto turn) { return turn % pool; }, &Sample::counter, nullptr),
              Trend::rising)
        << pool;
  }
}

TEST_F(Growths, ASlowCallIsGivenTimeToFillItsCache) {
  const auto verdict_with = [](std::int64_t capacity) {
    constexpr std::int64_t turns_a_window = 60;
    Loop loop{LoopLength::confirming};
    const auto spent = [&] { return static_cast<double>(loop.samples.size()) / 70; };
    while (goes_on(loop, {spent(), spent()})) {
      const std::int64_t turns = turns_a_window * std::ssize(loop.samples);
      loop.samples.push_back({.iterations = turns, .heap_blocks = std::min(turns, capacity)});
    }
    return growth_of(loop).memory;
  };
  EXPECT_EQ(verdict_with(4096), Trend::flat);
  EXPECT_EQ(verdict_with(INT64_MAX), Trend::rising);
}

TEST_F(Growths, ASizeThatTrailsAFilledCacheIsOpenUnlessItOutgrowsIt) {
  const auto verdict_with = [](std::int64_t resident_per_turn) {
    Loop loop = loop_over([](auto turn) { return 100 * std::min<std::int64_t>(turn, 20'000); },
                          LoopLength::confirming, &Sample::heap_bytes, nullptr);
    for (Sample& sample : loop.samples)
      sample.resident_bytes = resident_per_turn * sample.iterations;
    return growth_of(loop).memory;
  };
  EXPECT_EQ(verdict_with(50), Trend::open);
  EXPECT_EQ(verdict_with(4096), Trend::rising);
}

TEST_F(Growths, AFewSlowTurnsConfirmOnlyAPlainLoss) {
  const auto loop_losing = [](std::int64_t blocks, std::int64_t bytes) {
    Loop loop{LoopLength::confirming};
    for (std::int64_t turn = 0; turn < 400; turn += 4)
      loop.samples.push_back(
          {.iterations = turn, .heap_blocks = blocks * turn, .heap_bytes = bytes * turn});
    return loop;
  };
  constexpr std::int64_t large = 10 << 20;
  EXPECT_FALSE(is_too_short_to_tell(loop_losing(1, 40), parse_tensor("int8[16]")));
  EXPECT_FALSE(is_too_short_to_tell(loop_losing(0, 1000), parse_tensor("int8[16]")));
  EXPECT_FALSE(
      is_too_short_to_tell(loop_losing(1, large), {.dtype = {kDLInt, 8}, .shape = {large}}));
  EXPECT_TRUE(is_too_short_to_tell(loop_losing(0, 74), parse_tensor("int8[16]")));
  constexpr bool of_pair = true;
  EXPECT_TRUE(is_too_short_to_tell(loop_losing(3, 250), parse_tensor("int8[16]"), of_pair));
  EXPECT_FALSE(is_too_short_to_tell(loop_losing(3, 2500), parse_tensor("int8[16]"), of_pair));
  EXPECT_TRUE(is_too_short_to_tell(loop_losing(2, 1400), {.dtype = {kDLInt, 8}, .shape = {large}}));
}

TEST_F(Growths, NoiseIsNoLeak) {
  for (int trial = 0; trial < trials; ++trial) {
    const Loop loop = loop_over([&](auto) { return up_to(50); }, LoopLength::confirming,
                                &Sample::counter, nullptr);
    EXPECT_NE(growth_of(loop).memory, Trend::rising);
  }
}

TEST_F(Growths, LossesTooRareToTellAreOpenAndNotCleared) {
  EXPECT_EQ(
      growth_of(loop_over([&](auto turn) { return turn / 30'000; }, LoopLength::confirming)).memory,
      Trend::rising);
  Loop cut_short = loop_over([](auto turn) { return turn / 30'000; }, LoopLength::confirming);
  cut_short.samples.resize(30);
  EXPECT_EQ(growth_of(cut_short).memory, Trend::open);
}

TEST_F(Growths, AVectorThatDoublesIsALeakUnlessItStops) {
  const auto capacity = [](std::int64_t items) {
    return static_cast<std::int64_t>(8 * std::bit_ceil<std::uint64_t>(items));
  };
  EXPECT_EQ(verdict_on(capacity, &Sample::heap_bytes, nullptr), Trend::rising);
  for (const std::int64_t size : {20'000, 50'000, 130'000}) {
    EXPECT_EQ(verdict_on([&](auto turn) { return capacity(std::min(turn, size)); },
                         &Sample::heap_bytes, nullptr),
              Trend::flat)
        << size;
  }
}

TEST_F(Growths, EachGaugeHasItsClause) {
  const auto clause_of = [](Reading gauge) {
    return growth_of(loop_over([](auto turn) { return 8 * turn; }, LoopLength::confirming, gauge,
                               nullptr))
        .detail.kind;
  };
  EXPECT_EQ(clause_of(&Sample::heap_blocks), Clause::heap_grows);
  EXPECT_EQ(clause_of(&Sample::heap_bytes), Clause::heap_grows);
  EXPECT_EQ(clause_of(&Sample::counter), Clause::heap_grows);
  EXPECT_EQ(clause_of(&Sample::unmetered_bytes), Clause::unmetered_heap_grows);
  EXPECT_EQ(clause_of(&Sample::resident_bytes), Clause::size_grows);
  EXPECT_EQ(clause_of(&Sample::virtual_bytes), Clause::size_grows);
  EXPECT_EQ(clause_of(&Sample::uncollected_counter), Clause::counter_piles_up);
}

TEST_F(Growths, KeptBlobsExplainTheHeap) {
  Loop loop = loop_over([](auto turn) { return turn; }, LoopLength::confirming);
  for (Sample& sample : loop.samples) sample.blobs_out = sample.iterations;
  const Growth growth = growth_of(loop);
  EXPECT_EQ(growth.blobs, Trend::rising);
  EXPECT_TRUE(growth.is_masked);
  EXPECT_FALSE(growth.detail);
}

TEST_F(Growths, CostLeavesTheWarmUpOut) {
  const Loop loop = loop_over([](auto turn) { return 4'000'000 + 96 * turn; }, LoopLength::full,
                              &Sample::heap_bytes, nullptr);
  const Cost cost = cost_of(loop).value_or(Cost{});
  EXPECT_EQ(cost.iterations, 10'000);
  EXPECT_EQ(cost.bytes_per_exchange, 96);
}

}  // namespace
}  // namespace lifetime
