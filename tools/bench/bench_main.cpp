// `lifetime-check bench`. A program of its own, since Google Benchmark may be a shared library.

#include <benchmark/benchmark.h>

#include <iostream>
#include <list>

#include "harness/model/escaping.hpp"
#include "harness/run/inquiry/stopwatch.hpp"
#include "reports/phrases.hpp"
#include "tools/cli/command_line.hpp"
#include "tools/cli/display.hpp"
#include "tools/cli/setup.hpp"

namespace lifetime {
namespace {

// NOLINTBEGIN(readability-redundant-string-cstr): Google Benchmark 1.7 takes no std::string.

void measure(benchmark::State& state, Stopwatch& stopwatch, const Task& task) {
  // The worker runs all of the iterations in one go.
  while (state.KeepRunningBatch(state.max_iterations)) {
    const Timing timing = stopwatch.time(task, static_cast<std::int64_t>(state.max_iterations));
    if (timing.obstacle) {
      state.SkipWithError(printable(words_of(*timing.obstacle)).c_str());
      return;
    }
    state.SetIterationTime(timing.time.count());
    state.counters["allocations"] = timing.allocations;
  }
}

/// Returns how many of its cases can be timed.
int register_cases(Stopwatch& stopwatch) {
  const Abilities& target = stopwatch.target();
  benchmark::AddCustomContext(target.name,
                              printable(text("{} ({})", target.version, target.host_version)));
  int registered = 0;
  for (const Task& task : stopwatch.tasks()) {
    const std::string id = task.subject.id();
    if (const auto why = stopwatch.time(task, 1).obstacle) {
      std::cerr << printable(text("not timed: {}: {}", id, words_of(*why))) << '\n';
      continue;
    }
    benchmark::RegisterBenchmark(id.c_str(), [&](benchmark::State& state) {
      measure(state, stopwatch, task);
    })->UseManualTime();
    ++registered;
  }
  return registered;
}

// NOLINTEND(readability-redundant-string-cstr)

ExitStatus bench(int argc, char** argv) {
  static CLI::App app("Times one import and one export on each of a target's paths.", "bench");
  Strings targets;
  CheckOptions options{.jobs = 1};
  app.add_option("TARGET", targets, "What to time [the config's, or reference]");
  add_target_options(app, options);
  benchmark::Initialize(&argc, argv, [] {
    std::cout << app.help() << "\nIt also takes the flags of Google Benchmark:\n" << std::flush;
    benchmark::PrintDefaultHelp();
  });
  if (!parse_command_line(app, argc, argv)) return ExitStatus::passed;
  const Setup setup = set_up(targets, options);
  std::list<Stopwatch> stopwatches;
  int registered = 0;
  for (const Launch& launch : setup.launches) {
    registered += register_cases(stopwatches.emplace_back(launch, setup.catalogue, setup.settings));
  }
  const std::size_t timed = registered == 0 ? 0 : benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  if (setup.settings.is_interrupted()) return ExitStatus::interrupted;
  if (timed == 0)
    throw CannotCheck(
        "no case was timed; widen --benchmark_filter, or give a --tensor that it takes");
  return ExitStatus::passed;
}

}  // namespace
}  // namespace lifetime

int main(int argc, char** argv) {
  return static_cast<int>(lifetime::reporting_errors([&] { return lifetime::bench(argc, argv); }));
}
