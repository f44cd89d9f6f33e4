#include <gtest/gtest.h>

#include "tests/unit/scripted_executor.hpp"

namespace lifetime {
namespace {

Bench library_bench() {
  Bench bench;
  bench.target.has_snapshots = true;
  return bench;
}

/// A user's function, with two lifecycles on each of three tensors.
Bench function_bench() {
  Bench bench = library_bench();
  bench.target.importers[0].opaque = true;
  bench.add("again", {"t = import", "drop t", "u = import", "drop u"}).loop = LoopLength::none;
  return bench;
}

auto runs_in(const ScriptedExecutor& executor, std::string_view beginning) {
  return std::ranges::count_if(
      executor.log, [&](const std::string& line) { return line.starts_with(beginning); });
}

TEST(Snapshots, EachLoopedCaseHasOneAndALossNeedsNoOtherRun) {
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

TEST(Snapshots, ASurplusInAnExchangeIsBlamedOnTheFunctionThatFirstShowsIt) {
  const auto run = library_bench().run([](Scene& scene) {
    if (scene.has(Verb::view)) scene.shows(Sight::surplus);
  });
  ASSERT_EQ(keys_of(run), Strings{"error owner-leak view"});
  EXPECT_EQ(run.findings[0].cases.size(), 6U);
}

TEST(Snapshots, ASurplusHidesNoLostBlock) {
  const auto run = function_bench().run([](Scene& scene) {
    scene.shows(Sight::type_kept);
    scene.shows(Sight::lost_blocks);
  });
  EXPECT_EQ(keys_of(run), (Strings{"error owner-leak take", "error heap-growth take"}));
}

TEST(Snapshots, ATypeThatIsKeptHidesNoGrowth) {
  const auto run = library_bench().run([](Scene& scene) {
    scene.shows(Sight::type_kept);
    scene.heap_blocks = [](auto turns) { return turns; };
  });
  EXPECT_EQ(keys_of(run), (Strings{"error owner-leak take", "error heap-growth take"}));
}

TEST(Snapshots, WhatAMissedReleaseLosesIsNoSecondFinding) {
  for (const Bench& bench : {function_bench(), library_bench()}) {
    const auto run = bench.run([](Scene& scene) {
      scene.releases = false;
      scene.shows(Sight::lost_blocks);
    });
    EXPECT_EQ(keys_of(run), Strings{"error missed-release take"});
  }
}

TEST(Snapshots, ATheftExplainsTheCrashesOfItsFunction) {
  ScriptedExecutor executor([](Scene& scene) {
    scene.shows(Sight::stolen);
    scene.crashes_in_loop = true;
  });
  const auto run = decide(library_bench().gather(executor));
  EXPECT_EQ(keys_of(run), Strings{"error stolen-reference take"});
  EXPECT_LT(runs_in(executor, "snapshot"), 9);
}

TEST(Snapshots, ACaseThatHadNoneIsNotCheckedInFull) {
  ScriptedExecutor executor([](Scene& scene) {
    if (scene.is_snapshot && scene.is_on("vector")) scene.records(EventKind::step_refused);
  });
  EXPECT_EQ(tally_of(decide(function_bench().gather(executor))).not_checked, 1);
}

}  // namespace
}  // namespace lifetime
