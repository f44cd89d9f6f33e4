#include <gtest/gtest.h>

#include "tests/unit/scripted_executor.hpp"

namespace lifetime {
namespace {

/// A user's function, with two lifecycles on each of three tensors.
Bench function_bench() {
  Bench bench;
  bench.target.importers[0].opaque = true;
  bench.add("again", {"t = import", "drop t", "u = import", "drop u"}).loop = LoopLength::none;
  return bench;
}

auto runs_in(const ScriptedExecutor& executor, std::string_view beginning) {
  return std::ranges::count_if(
      executor.log, [&](const std::string& line) { return line.starts_with(beginning); });
}

TEST(Calls, EachSetOfArgumentsHasOneSnapshotAndALossNeedsNoOtherRun) {
  ScriptedExecutor executor([](Scene& scene) {
    if (scene.is_on("matrix")) scene.shows(Sight::lost_blocks);
  });
  const auto run = decide(function_bench().gather(executor));
  ASSERT_EQ(keys_of(run), Strings{"error heap-growth take"});
  EXPECT_EQ(run.findings[0].cases, Strings{"t/p/drop/matrix"});
  EXPECT_EQ(run.findings[0].passing, 2);
  EXPECT_EQ(runs_in(executor, "snapshot"), 3);
  EXPECT_EQ(executor.run_alone(), Strings{});
}

TEST(Calls, ASurplusHidesNoLostBlock) {
  const auto run = function_bench().run([](Scene& scene) {
    scene.shows(Sight::type_kept);
    scene.shows(Sight::lost_blocks);
  });
  EXPECT_EQ(keys_of(run), (Strings{"error owner-leak take", "error heap-growth take"}));
}

TEST(Calls, WhatAMissedReleaseLosesIsNoSecondFinding) {
  const auto run = function_bench().run([](Scene& scene) {
    scene.releases = false;
    scene.shows(Sight::lost_blocks);
  });
  EXPECT_EQ(keys_of(run), Strings{"error missed-release take"});
}

TEST(Calls, NoCaseRunsWithArgumentsThatAreRobbed) {
  ScriptedExecutor executor([](Scene& scene) {
    if (scene.is_on("bytes")) scene.shows(Sight::stolen);
  });
  const auto run = decide(function_bench().gather(executor));
  ASSERT_EQ(keys_of(run), Strings{"error stolen-reference take"});
  EXPECT_EQ(run.findings[0].cases, (Strings{"t/p/drop/bytes", "t/p/again/bytes"}));
  EXPECT_EQ(runs_in(executor, "t/"), 4);
  EXPECT_FALSE(contains(executor.log, "t/p/drop/bytes"));
}

TEST(Calls, OneThatHadNoSnapshotIsNotCheckedInFull) {
  ScriptedExecutor executor([](Scene& scene) {
    if (scene.is_snapshot && scene.is_on("vector")) scene.records(EventKind::step_refused);
  });
  EXPECT_EQ(tally_of(decide(function_bench().gather(executor))).not_checked, 1);
}

}  // namespace
}  // namespace lifetime
