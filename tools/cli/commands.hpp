#pragma once

#include "reports/outcome.hpp"
#include "tools/cli/options.hpp"

// Each throws InputError or CannotCheck where it cannot go on.

namespace lifetime {

ExitStatus run_command(const RunOptions& options);
ExitStatus watch_command(const WatchOptions& options);
ExitStatus init_command(const InitOptions& options);
ExitStatus list_command(const ListOptions& options);
ExitStatus replay_command(const ReplayOptions& options);
ExitStatus explore_command(const ExploreOptions& options);
ExitStatus merge_command(const MergeOptions& options);
ExitStatus report_command(const RenderOptions& options);
ExitStatus compare_command(const CompareOptions& options);
/// Judges for the pytest plugin, whose socket is its standard input.
ExitStatus suite_command(const SuiteOptions& options);
/// Hands the process over to the program that links Google Benchmark.
ExitStatus bench_command(const Strings& arguments);
/// An empty rule stands for all of them.
ExitStatus explain_command(const std::string& rule);

}  // namespace lifetime
