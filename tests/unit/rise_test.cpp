#include "harness/judge/rise.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <functional>

namespace lifetime {
namespace {

/// Through 1,000 units of activity.
bool rises(const std::function<std::int64_t(std::int64_t)>& level, bool may_leap = false) {
  std::vector<Census> censuses;
  Series levels;
  for (std::int64_t time = 1; time <= 1000; time += 1 + time / 32) {
    censuses.push_back({.milliseconds = time, .activity = time});
    levels.push_back(level(time));
  }
  return rise_of(levels, censuses, 100, may_leap).has_value();
}

TEST(Rise, WhatGoesOnToTheEndRises) {
  EXPECT_TRUE(rises([](auto time) { return time; }));
  EXPECT_TRUE(rises([](auto time) { return time / 150 * 100; }));
  EXPECT_TRUE(rises([](auto time) { return std::max<std::int64_t>(time - 600, 0); }));
  EXPECT_TRUE(rises([](auto time) { return time < 960 ? time : 0; }));
}

TEST(Rise, AWarmUpAPoolAndASlightRiseDoNot) {
  EXPECT_FALSE(rises([](auto time) { return 100 * std::min<std::int64_t>(time, 700) + time; }));
  EXPECT_FALSE(rises([](auto time) { return time % 300 * 100; }));
  EXPECT_FALSE(rises([](auto time) { return time / 10; }));
}

TEST(Rise, OneBlockMayDouble) {
  const auto doubling = [](std::int64_t time) {
    return static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(time));
  };
  EXPECT_FALSE(rises(doubling));
  EXPECT_TRUE(rises(doubling, true));
}

}  // namespace
}  // namespace lifetime
