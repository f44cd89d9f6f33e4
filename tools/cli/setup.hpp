#pragma once

#include "harness/run/executor/settings.hpp"
#include "reports/baseline/baseline.hpp"
#include "tools/cli/config.hpp"

namespace lifetime {

/// All that the runner needs.
struct Setup {
  std::vector<Launch> launches;
  Catalogue catalogue;
  Settings settings;
  bool strict = false;
  Config config;
  /// The files that the user named, on the command line or in the config.
  Strings input_files;
  /// Nothing has named a target, so it is the embedded one.
  bool has_default_target = false;
};

/// Checks the options and reads their files. From then on, Ctrl-C interrupts the run instead of
/// ending the process. With no target, it takes the config's, or the default one.
Setup set_up(const Strings& targets, const CheckOptions& typed);

/// Throws InputError if the baseline is for other targets than one that nobody has asked for.
void check_default_target(const Setup& setup, const Baseline& baseline);

}  // namespace lifetime
