#pragma once

#include "harness/process/settings.hpp"
#include "tools/cli/config.hpp"

namespace lifetime {

/// All that the runner needs.
struct Setup {
  std::vector<Launch> launches;
  Catalogue catalogue;
  Settings settings;
  bool strict = false;
  Config config;
  /// The adapters and lifecycles that the user named.
  Strings input_files;
};

/// Checks the options and reads their files. From then on, Ctrl-C interrupts the run instead of
/// ending the process. With no target, it takes the config's, or the default one.
Setup set_up(const Strings& targets, const CheckOptions& typed);

}  // namespace lifetime
