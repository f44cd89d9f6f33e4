#pragma once

#include "scenarios/toml_table.hpp"
#include "tools/cli/options.hpp"

namespace lifetime {

struct ConfiguredTarget {
  std::string spec;
  /// Its name in case ids, if the config gives one.
  std::string name;
  TargetOptions options;
};

/// A lifetime-check.toml, with its paths resolved.
struct Config {
  /// Empty if there is no config.
  std::string file;
  /// Its `target` holds the defaults of every target.
  CheckOptions check;
  std::string baseline;
  std::vector<ConfiguredTarget> targets;
  /// For the user's tensors and lifecycles.
  std::optional<TomlTable> table;
};

/// Reads the named file or, given no name, lifetime-check.toml if it exists. Throws InputError.
Config read_config(const std::string& named);

/// `first`, with what it leaves open taken from `second`.
TargetOptions with_defaults(TargetOptions first, const TargetOptions& second);
CheckOptions with_defaults(CheckOptions first, const CheckOptions& second);

}  // namespace lifetime
