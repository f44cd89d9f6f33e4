#include <gtest/gtest.h>

#include "reports/merge.hpp"
#include "tests/unit/scripted_executor.hpp"

namespace lifetime {
namespace {

auto up_to(std::int64_t size) {
  return [size](std::int64_t turns) { return std::min(turns, size); };
}

const auto without_end = up_to(INT64_MAX);

TEST(Confirmation, ACauseIsConfirmedOnceOnItsSmallestCase) {
  ScriptedExecutor executor([](Scene& scene) { scene.heap_blocks = without_end; });
  const auto run = decide(Bench().gather(executor));
  EXPECT_EQ(keys_of(run), Strings{"error heap-growth take"});
  EXPECT_EQ(run.findings.at(0).cases.size(), 10U);
  EXPECT_EQ(executor.run_alone(), Strings{"t/p/drop/vector"});
}

TEST(Confirmation, WhatDoesNotRepeatIsAWarningUnlessAMeterRecordedIt) {
  for (const auto& [clause, key] :
       {std::pair(Clause::exited, "warning crash take"),
        {Clause::deleter_called_twice, "error double-release take"},
        {Clause::touched_after_release, "error use-after-release take"}}) {
    ScriptedExecutor executor([broken = clause](Scene& scene) {
      if (!scene.is_alone) scene.breaks(broken, 0);
    });
    EXPECT_EQ(keys_of(decide(Bench().gather(executor))), Strings{key});
    EXPECT_EQ(executor.run_alone().size(), 6U);
  }
}

TEST(Confirmation, ALeakExplainsItsGrowth) {
  const auto run = Bench().run([](Scene& scene) { scene.releases = false; });
  EXPECT_EQ(keys_of(run), Strings{"error missed-release take"});
}

TEST(Confirmation, ACacheOfTensorsIsAWarningAndHidesNoGrowth) {
  for (const std::int64_t size : {1, 256, 20'000}) {
    for (const bool leaks : {false, true}) {
      const auto run = Bench().run([&](Scene& scene) {
        scene.releases = false;
        scene.blobs_kept = up_to(size);
        if (leaks) scene.heap_blocks = without_end;
      });
      Strings expected{"warning missed-release take"};
      if (leaks) expected.insert(expected.begin(), "error heap-growth take");
      EXPECT_EQ(keys_of(run), expected) << size;
    }
  }
}

TEST(Confirmation, GrowthThatOnlyALongerRunShowsIsBlamedByExperiment) {
  const auto run = Bench().run([](Scene& scene) {
    if (!scene.is_on("vector") || !scene.has(Verb::view)) return;
    if (scene.is_alone || !scene.has(Verb::export_tensor)) scene.heap_blocks = without_end;
    if (scene.has(Verb::export_tensor) && !scene.is_alone) scene.breaks(Clause::size_grows);
  });
  EXPECT_EQ(keys_of(run), Strings{"error heap-growth view"});
}

TEST(Confirmation, ACacheDoesNotExcuseACaseThatKeepsMoreThanItHolds) {
  const auto run = Bench().run([](Scene& scene) {
    scene.releases = false;
    scene.blobs_kept = scene.is_on("bytes") ? without_end : up_to(1);
  });
  EXPECT_EQ(keys_of(run), Strings{"error missed-release take"});
  EXPECT_TRUE(run.findings.at(0).example.ends_with("/bytes"));
}

TEST(Confirmation, ACacheThatFillsIsClearedAndHidesNoLeakInAnotherCase) {
  for (const bool leaks : {false, true}) {
    ScriptedExecutor executor([&](Scene& scene) {
      if (!scene.caches_are_full) scene.heap_blocks = up_to(50'000);
      if (leaks && scene.is_on("bytes")) scene.heap_blocks = without_end;
    });
    const auto run = decide(Bench().gather(executor));
    EXPECT_EQ(keys_of(run), leaks ? Strings{"error heap-growth take"} : Strings{});
    EXPECT_EQ(tally_of(run).passed, leaks ? 7 : 10);
    EXPECT_EQ(executor.run_alone().size(), leaks ? 2U : 1U);
  }
}

TEST(Confirmation, SuspectsThatAreNeverSettledAreNotChecked) {
  const auto run = Bench().run([](Scene& scene) { scene.heap_blocks = up_to(50'000); });
  EXPECT_EQ(keys_of(run), Strings{});
  EXPECT_EQ(tally_of(run).not_checked, 4);
  EXPECT_EQ(std::ranges::count(run.cases, std::vector<Reason>{{Why::growth_open}},
                               &CaseResult::unchecked),
            4);
}

TEST(Confirmation, AReleaseThatIsOnlyLateIsNoFinding) {
  const auto run = Bench().run([](Scene& scene) {
    scene.releases = scene.is_alone;
    if (scene.is_alone) scene.records(EventKind::settled_late);
  });
  EXPECT_EQ(keys_of(run), Strings{});
  EXPECT_EQ(tally_of(run).passed, 6);
  EXPECT_EQ(tally_of(run).not_checked, 4);
}

TEST(Confirmation, AnInterruptionLeavesGrowthNotChecked) {
  ScriptedExecutor executor([](Scene& scene) { scene.heap_blocks = without_end; });
  executor.interrupted_after = 4;
  const auto run = decide(Bench().gather(executor));
  EXPECT_EQ(keys_of(run), Strings{});
  EXPECT_EQ(run.cases.front().reason.kind, Why::growth_unconfirmed);
  EXPECT_EQ(run.cases.back().reason.kind, Why::interrupted);
}

TEST(Confirmation, AnAbandonedHolderOwesNoRelease) {
  for (const Clause clause : {Clause::export_part_freed, Clause::freed_under_tensor}) {
    const auto run = Bench().run([&](Scene& scene) {
      scene.releases = false;
      scene.breaks(clause);
      scene.records(EventKind::abandoned);
    });
    ASSERT_EQ(run.findings.size(), 1U);
    EXPECT_EQ(run.findings[0].key.rule, info_of(clause).rule);
  }
}

void release_twice_in_loop(Scene& scene) {
  if (scene.task.loop != LoopLength::none) scene.records(EventKind::released_again_in_loop);
}

TEST(RareSecondRelease, IsOneFindingWhereverItStrikes) {
  const std::vector<std::function<void(Scene&)>> uncounted{
      [](Scene& scene) { scene.crashes_in_loop = true; },
      [](Scene& scene) {
        if (!scene.is_alone) scene.breaks(Clause::exited, 0);
      }};
  for (const auto& strike : uncounted) {
    const auto run = Bench().run([&](Scene& scene) {
      if (scene.is_on("vector")) release_twice_in_loop(scene);
      if (scene.is_on("matrix")) strike(scene);
    });
    EXPECT_EQ(keys_of(run), Strings{"error double-release take"});
    for (const CaseResult& result : run.cases) {
      if (result.tensor != "matrix") continue;
      EXPECT_NE(result.status, Status::skipped) << "a baseline would call that lost coverage";
      EXPECT_TRUE(contains(result.unchecked, state(Why::like_a_second_release, "crash", "take")));
    }
  }
}

TEST(RareSecondRelease, ExplainsACrashInAnotherShard) {
  const Bench bench;
  std::vector<SavedRun> shards;
  for (const int index : {1, 2}) {
    ScriptedExecutor executor([&](Scene& scene) {
      if (index == 1) release_twice_in_loop(scene);
      scene.crashes_in_loop = index == 2;
    });
    Evidence evidence = bench.gather(
        executor, [&](std::size_t place) { return static_cast<int>(place % 2) == index - 1; });
    evidence.frame.shard = {index, 2};
    shards.push_back({"", decide(std::move(evidence))});
  }
  EXPECT_EQ(keys_of(merge_shards(shards)), Strings{"error double-release take"});
}

TEST(RareSecondRelease, HidesNoCrashThatComesEveryTime) {
  const auto run = Bench().run([](Scene& scene) {
    if (scene.is_on("vector")) release_twice_in_loop(scene);
    if (scene.is_on("matrix")) scene.breaks(Clause::exited, 0);
  });
  EXPECT_EQ(run.findings.size(), 2U);
  EXPECT_TRUE(contains(keys_of(run), "error crash take"));
}

TEST(RareSecondRelease, HidesNoCrashOfALoopThatDoesNotCallItsFunction) {
  const auto run = Bench().run([](Scene& scene) {
    if (scene.has(Verb::view)) release_twice_in_loop(scene);
    scene.crashes_in_loop = !scene.has(Verb::view) && scene.is_on("bytes");
  });
  EXPECT_TRUE(contains(keys_of(run), "error double-release view"));
  EXPECT_TRUE(contains(keys_of(run), "error crash take"));
}

TEST(RareSecondRelease, IsNotInferredFromOneThatComesEveryTime) {
  const auto run = Bench().run([](Scene& scene) {
    if (scene.is_on("vector")) scene.breaks(Clause::deleter_called_twice, 0);
    scene.crashes_in_loop = scene.is_on("matrix");
  });
  EXPECT_EQ(run.findings.size(), 2U);
  EXPECT_TRUE(contains(keys_of(run), "error crash take"));
}

TEST(Decide, ShardsThatAreMergedEqualTheWhole) {
  const auto script = [](Scene& scene) {
    scene.releases = !scene.has(Verb::view);
    scene.blobs_kept = up_to(scene.releases ? 0 : 1);
    if (scene.is_on("matrix")) scene.heap_blocks = without_end;
  };
  const Bench bench;
  std::vector<SavedRun> shards;
  for (const int index : {1, 2}) {
    ScriptedExecutor executor(script);
    Evidence evidence = bench.gather(
        executor, [&](std::size_t place) { return static_cast<int>(place % 2) == index - 1; });
    evidence.frame.shard = {index, 2};
    shards.push_back({"", decide(std::move(evidence))});
  }
  const auto merged = merge_shards(shards);
  const auto whole = bench.run(script);
  ASSERT_EQ(keys_of(whole), (Strings{"error heap-growth take", "warning missed-release view"}));
  ASSERT_EQ(keys_of(merged), keys_of(whole));
  for (std::size_t i = 0; i < whole.findings.size(); ++i)
    EXPECT_EQ(merged.findings[i].cases, whole.findings[i].cases);
  EXPECT_EQ(keys_of(decide(evidence_of(whole))), keys_of(whole)) << "a decided run stays as it is";
}

TEST(Tally, ACaseIsNotCheckedInFullWhereAMeterIsOffOrBlind) {
  auto run = Bench().run([](Scene&) {});
  run.cases[0].unchecked = {{Why::values_converted}};
  EXPECT_EQ(tally_of(run).not_checked, 1);
  run.targets[0].meters = {{"heap", false}};
  EXPECT_EQ(tally_of(run).not_checked, 10);
  run.targets[0].meters = {{"heap", true}};
  run.targets[0].blind_spots = {{Why::tool_hides_frees}};
  EXPECT_EQ(tally_of(run).not_checked, 10);
}

}  // namespace
}  // namespace lifetime
