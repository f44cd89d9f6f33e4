#include <gtest/gtest.h>

#include "tests/unit/scripted_executor.hpp"

namespace lifetime {
namespace {

TEST(Blame, ACorrectLibraryCostsOneRunOfEachCase) {
  ScriptedExecutor executor([](Scene&) {});
  const auto run = decide(Bench().gather(executor));
  EXPECT_EQ(keys_of(run), Strings{});
  EXPECT_EQ(tally_of(run).passed, 10);
  EXPECT_EQ(tally_of(run).not_checked, 0);
  EXPECT_EQ(executor.log.size(), 10U);
}

TEST(Blame, GoesToTheFirstFunctionThatBreaksTheRule) {
  for (const auto& [verb, function] : {std::pair(Verb::import_blob, "take"),
                                       {Verb::view, "view"},
                                       {Verb::export_tensor, "give"}}) {
    const auto run =
        Bench().run([guilty = verb](Scene& scene) { scene.releases = !scene.has(guilty); });
    ASSERT_EQ(run.findings.size(), 1U);
    EXPECT_EQ(run.findings[0].key.function, function);
    EXPECT_EQ(run.findings[0].trigger, "always");
  }
}

TEST(Blame, AnExperimentThatACollectionHasSpoiltIsMadeAgain) {
  int bare_runs = 0;
  const auto run = Bench().run([&](Scene& scene) {
    const bool is_spoilt = !scene.has(Verb::view) && scene.is_on("bytes") && ++bare_runs == 1;
    if (!is_spoilt) scene.breaks(Clause::counter_piles_up);
  });
  EXPECT_EQ(keys_of(run), Strings{"error deferred-release take"});
}

TEST(Blame, ASnapshotThatWasNotTakenClearsNobody) {
  Bench bench;
  bench.target.has_snapshots = true;
  int bare_snapshots = 0;
  const auto run = bench.run([&](Scene& scene) {
    const bool is_bare = scene.is_snapshot && !scene.has(Verb::view) && scene.is_on("bytes");
    is_bare && ++bare_snapshots == 1 ? scene.records(EventKind::unchecked)
                                     : scene.shows(Sight::surplus);
  });
  EXPECT_EQ(keys_of(run), Strings{"error owner-leak take"});
}

TEST(Blame, AStepThatBreaksARuleLeavesNoDoubt) {
  ScriptedExecutor executor([](Scene& scene) {
    if (scene.has(Verb::export_tensor)) scene.breaks(Clause::versioned_unasked, 2);
  });
  EXPECT_EQ(keys_of(decide(Bench().gather(executor))), Strings{"error protocol give"});
  EXPECT_EQ(executor.log.size(), 11U) << "ten cases, no experiment, and one confirmation";
}

TEST(Blame, GrowthInAnEmptyLoopConvictsNobody) {
  Bench bench;
  bench.add("repeated", {"t = import", "repeat", "e = export t", "drop e", "end"});
  const auto run = bench.run([](Scene& scene) {
    if (scene.has(Verb::repeat)) scene.heap_blocks = [](auto turns) { return turns; };
  });
  EXPECT_EQ(keys_of(run), Strings{"error heap-growth give"});
}

TEST(Blame, TheTriggerNamesWhatTheFailingCasesShare) {
  const auto run = Bench().run([](Scene& scene) { scene.releases = !scene.is_on("bytes"); });
  ASSERT_EQ(keys_of(run).size(), 1U);
  EXPECT_EQ(run.findings[0].trigger, "a dtype other than float32");
  EXPECT_EQ(run.findings[0].example, "t/p/drop/bytes");
  EXPECT_EQ(run.findings[0].cases.size(), 3U);
}

TEST(Blame, WhatTheCarrierBreaksAloneIsNotChecked) {
  Bench bench;
  bench.target.importers[0].carrier = "numpy";
  const auto run = bench.run([](Scene& scene) { scene.releases = !scene.is_on("bytes"); });
  EXPECT_EQ(keys_of(run), Strings{});
  EXPECT_EQ(tally_of(run).skipped, 3);
  EXPECT_EQ(run.cases[2].reason.kind, Why::carrier_at_fault);
  const auto own = bench.run([](Scene& scene) { scene.releases = scene.task.carrier_only; });
  EXPECT_EQ(own.findings.size(), 1U);
}

TEST(Blame, AnImportIsNotBlamedForAnExportThatDangles) {
  Bench bench;
  bench.target.importers[0].reimporters = {"take"};
  bench.add("round-trip", {"t = import", "u = reimport t", "drop t", "drop u"});
  const auto keys_with = [&](bool export_dangles) {
    return keys_of(bench.run([=](Scene& scene) {
      if (scene.has(Verb::reimport)) scene.breaks(Clause::released_under_tensor);
      if (export_dangles && scene.has(Verb::export_tensor))
        scene.breaks(Clause::export_data_changed);
    }));
  };
  EXPECT_EQ(keys_with(true), Strings{"error dangling-export give"});
  EXPECT_EQ(keys_with(false), Strings{"error early-release take"});
}

TEST(Blame, NorIsItBlamedForTheExportOfALaterReimport) {
  Bench bench;
  bench.target.importers[0].reimporters = {"take"};
  bench.add("twice", {"t = import", "u = reimport t", "w = reimport u", "drop u", "drop w"});
  const auto run = bench.run([](Scene& scene) {
    if (!scene.has(Verb::reimport)) return;
    scene.breaks(scene.has(Verb::export_tensor) ? Clause::export_data_changed
                                                : Clause::released_under_tensor);
  });
  EXPECT_EQ(keys_of(run), Strings{});
  EXPECT_EQ(run.cases.back().reason.kind, Why::export_at_fault);
}

TEST(Blame, AnExportIsNotBlamedForWhatOnlyItsImportBreaks) {
  Bench bench;
  bench.target.importers[0].reimporters = {"take"};
  bench.add("round-trip", {"t = import", "u = reimport t", "drop t", "drop u"});
  const auto run = bench.run([](Scene& scene) { scene.releases = !scene.has(Verb::reimport); });
  EXPECT_EQ(keys_of(run), Strings{"error missed-release take"});
}

TEST(Blame, OfAPairTheSideThatFailsOnTheWayBack) {
  Bench bench;
  bench.target.name = "near+far";
  bench.target.importers[0].reimporters = {"far.take", "take"};
  bench.add("back", {"a = import", "b = reimport a", "c = reimport b"});
  const auto run = bench.run([](Scene& scene) {
    scene.releases =
        std::ranges::count(scene.task.subject.lifecycle->steps, Verb::reimport, &Step::verb) < 2;
  });
  EXPECT_EQ(keys_of(run), Strings{"error missed-release take"});
}

TEST(Blame, AShutdownThatFailsWithNothingHeldIsNotChecked) {
  Bench bench;
  bench.add("at-exit", {"t = import", "exit"});
  const auto run = bench.run([](Scene& scene) {
    if (scene.has(Verb::exit)) scene.breaks(Clause::exited);
  });
  EXPECT_EQ(keys_of(run), Strings{});
  EXPECT_EQ(run.cases.back().reason.kind, Why::unclean_shutdown);
}

TEST(Blame, AHazardOrAnIllegalDescriptorMakesAWarning) {
  Bench bench;
  bench.target.calls = {{"resize", Verb::mutate, true}, {"rebind", Verb::mutate, false}};
  bench.add("mutated", {"t = import", "mutate t"});
  const auto run = bench.run([](Scene& scene) {
    if (scene.has(Verb::mutate)) scene.breaks(Clause::exited, 1);
    if (scene.is_on("negative")) scene.breaks(Clause::exited, 0);
  });
  EXPECT_EQ(keys_of(run),
            (Strings{"error crash rebind", "warning crash resize", "warning crash take"}));
}

TEST(Blame, ACaseInACorruptedProcessIsJudgedByARunOfItsOwn) {
  const auto run = Bench().run([](Scene& scene) {
    scene.is_tainted = !scene.is_alone;
    if (scene.is_tainted) scene.breaks(Clause::exited, 0);
  });
  EXPECT_EQ(keys_of(run), Strings{});
  EXPECT_EQ(tally_of(run).passed, 10);
}

TEST(Blame, OneCaseThatFailsAloneTooSpeaksForThoseThatShareItsFault) {
  ScriptedExecutor executor([](Scene& scene) {
    scene.is_tainted = !scene.is_alone;
    if (scene.has(Verb::export_tensor)) scene.breaks(Clause::device_ignored, 2);
  });
  const auto run = decide(Bench().gather(executor));
  ASSERT_EQ(keys_of(run), Strings{"warning protocol give"});
  EXPECT_EQ(run.findings[0].cases.size(), 3U);
  // The second confirms the finding.
  EXPECT_EQ(executor.run_alone().size(), 2U);
}

}  // namespace
}  // namespace lifetime
