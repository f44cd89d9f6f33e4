#include <gtest/gtest.h>

#include "harness/run/executor/batches.hpp"
#include "reports/phrases.hpp"
#include "tests/unit/scripted_executor.hpp"

namespace lifetime {
namespace {

Strings ids_of(const Bench& bench, std::string_view lifecycle) {
  Strings ids;
  for (const Task& task : plan_cases(bench.target, bench.catalogue).tasks) {
    if (task.subject.lifecycle->name.starts_with(lifecycle)) ids.push_back(task.subject.id());
  }
  return ids;
}

TEST(Plan, CrossesEachLifecycleWithItsGroupOfTensors) {
  Bench bench;
  std::erase(bench.target.importers[0].carries, "matrix");
  EXPECT_EQ(ids_of(bench, "drop"),
            (Strings{"t/p/drop/vector", "t/p/drop/bytes", "t/p/drop/negative"}));
  EXPECT_EQ(ids_of(bench, "view"), (Strings{"t/p/view/vector", "t/p/view/bytes"}));
}

TEST(Plan, AnOpenCallStandsForEachOfTheAdapters) {
  Bench bench;
  bench.target.calls = {{"a", Verb::mutate}, {"b", Verb::operate}, {"c", Verb::mutate}};
  bench.add("mutated", {"t = import", "mutate t"}).tensors = "odd";
  EXPECT_EQ(ids_of(bench, "mutated"),
            (Strings{"t/p/mutated.a/negative", "t/p/mutated.c/negative"}));
}

TEST(Plan, SaysWhatTheTargetLacks) {
  Bench bench;
  bench.target.verbs.clear();
  bench.target.threads_withheld = true;
  bench.add("race", {"repeat on-threads", "t = import", "drop t", "end"});
  const Plan plan = plan_cases(bench.target, bench.catalogue);
  EXPECT_EQ(lines_of(plan.lacks),
            (Strings{"view, export: it lacks views",
                     "race: it is called from one thread; give --threads if it bears several"}));
  EXPECT_TRUE(plan.lifecycles.back().needs_threads);
  EXPECT_EQ(plan.tasks.size(), 4U);
}

TEST(Plan, AUsersFunctionGetsLegalTensorsAndItsResultIsOnlyDropped) {
  Bench bench;
  bench.target.importers[0].opaque = true;
  EXPECT_EQ(ids_of(bench, ""), (Strings{"t/p/drop/vector", "t/p/drop/matrix", "t/p/drop/bytes"}));
}

TEST(Plan, ACaseThatMayCorruptSharesNoProcessWithOneThatMayNot) {
  Bench bench;
  bench.target.calls = {{"resize", Verb::mutate, true}};
  bench.add("mutated", {"t = import", "mutate t"});
  const std::vector<Task> tasks = plan_cases(bench.target, bench.catalogue).tasks;
  using Batches = std::deque<std::vector<std::size_t>>;
  EXPECT_EQ(split_into_batches(tasks, false, true, 2),
            (Batches{{3, 10, 11, 12}, {0, 1, 2, 4, 5, 6, 7, 8, 9}}));
}

TEST(Plan, SnapshotsComeFirstAndTakeHalfOfTheWorkers) {
  const Bench bench;
  std::vector<Task> tasks = plan_cases(bench.target, bench.catalogue).tasks;
  tasks.resize(3);
  tasks[1].snapshot = tasks[2].snapshot = Snapshot::only;
  using Batches = std::deque<std::vector<std::size_t>>;
  EXPECT_EQ(split_into_batches(tasks, false, true, 2), (Batches{{1, 2}, {0}}));
  EXPECT_EQ(split_into_batches(tasks, false, true, 4), (Batches{{1}, {2}, {0}}));
}

TEST(Plan, AFunctionBesideTheImportGetsItsLongLoopBehindFewImports) {
  Bench bench;
  bench.catalogue.tensors[0].groups.emplace_back("spread");
  for (Lifecycle& lifecycle : bench.catalogue.lifecycles) {
    lifecycle.since = 1;
    lifecycle.loop = LoopLength::full;
  }
  const Entry first = bench.target.importers[0];
  for (const char* name : {"b", "c"}) bench.target.importers.emplace_back(first).name = name;
  const auto long_loops = [&] {
    Strings ids;
    for (const Task& task : plan_cases(bench.target, bench.catalogue).tasks) {
      if (task.loop == LoopLength::full) ids.push_back(task.subject.id());
    }
    return ids;
  };
  EXPECT_EQ(long_loops(), (Strings{"t/p/drop/vector", "t/p.b/drop/vector", "t/p.c/drop/vector",
                                   "t/p/view/vector", "t/p.c/view/vector", "t/p/export/vector"}));
  bench.catalogue.is_exhaustive = true;
  EXPECT_EQ(long_loops().size(), 9U);
}

TEST(Steps, NameTensorsOfTheirOwn) {
  const Strings steps{"a = import", "b = import other-shape copy", "c = make int8[2,3]",
                      "v = view c"};
  const Lifecycle lifecycle = parse_steps(steps);
  EXPECT_TRUE(
      std::ranges::equal(steps, std::span<const std::string>(step_texts(lifecycle)).first(4)));
  const auto shown = [&](int holder) {
    return describe(tensor_named(lifecycle.holders[holder].tensor, parse_tensor("float32[2,3]")));
  };
  EXPECT_EQ((Strings{shown(0), shown(1), shown(3)}),
            (Strings{"float32[2,3]", "float32[1,5]", "int8[2,3]"}));
  for (const char* bad :
       {"t = import int8[2, 3]", "t = import int8[-1]", "t = import in8[1]", "t = import other"}) {
    EXPECT_THROW(parse_steps({bad}), StepError) << bad;
  }
}

}  // namespace
}  // namespace lifetime
