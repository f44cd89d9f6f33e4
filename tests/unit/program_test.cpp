#include "harness/judge/program.hpp"

#include <gtest/gtest.h>

namespace lifetime {
namespace {

constexpr std::uint32_t periods = 100;
constexpr std::uint32_t shared_line = 1;
constexpr std::int64_t bytes_per_period = 100'000;

/// It has gained blocks of the shared line in each period before `end`.
Portion holder(const std::string& name, std::uint32_t end, bool is_bounded = false) {
  Portion portion{.sighting = {.kind = Sight::held_memory, .count = end},
                  .holder = name,
                  .is_bounded = is_bounded,
                  .shared_origins = {shared_line}};
  for (std::uint32_t period = 0; period < end; ++period)
    portion.births.emplace_back(period, bytes_per_period);
  return portion;
}

/// The memory of the shared line rises to the end.
Run decided(std::vector<ProgramSnapshot> snapshots) {
  ProcessObservation process{.name = "main", .snapshots = std::move(snapshots)};
  for (std::int64_t time = 1; time <= std::int64_t{periods}; ++time) {
    process.censuses.push_back({.milliseconds = time,
                                .activity = time,
                                .origins = {{shared_line, 2 * time * bytes_per_period}}});
  }
  return decide_program({.targets = {{.name = "watch:program"}}}, {process});
}

ProgramSnapshot last_with(std::vector<Portion> portions) {
  portions.push_back(holder("cache", periods, true));
  return {.censuses = periods, .is_last = true, .portions = std::move(portions)};
}

TEST(Program, TheLaterSnapshotSaysThatAHolderHasStoppedGrowing) {
  for (const std::uint32_t end : {20U, 60U}) {
    const auto run = decided(
        {{.censuses = end, .portions = {holder("ring", end)}}, last_with({holder("ring", end)})});
    EXPECT_TRUE(run.findings.empty()) << end;
    EXPECT_TRUE(run.cases.at(0).unchecked.empty()) << end;
  }
}

TEST(Program, AVariableThatIsGoneAtTheEndIsJudgedByTheSnapshotBefore) {
  const auto run = decided({{.censuses = 70, .portions = {holder("log", 70)}}, last_with({})});
  ASSERT_EQ(run.findings.size(), 1U);
  EXPECT_EQ(run.findings[0].key.function, "log");
}

TEST(Program, WhatOnlyAnEarlySnapshotHasSeenIsNotChecked) {
  const auto run = decided({{.censuses = 20, .portions = {holder("log", 20)}}, last_with({})});
  EXPECT_TRUE(run.findings.empty());
  ASSERT_EQ(run.cases.at(0).unchecked.size(), 1U);
  EXPECT_EQ(run.cases[0].unchecked[0].kind, Why::growth_unseen);
}

}  // namespace
}  // namespace lifetime
