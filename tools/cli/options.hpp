#pragma once

#include <optional>

#include "harness/model/text.hpp"

// The command line, as it was typed.

namespace lifetime {

/// How to reach a target.
struct TargetOptions {
  std::string python;
  std::string lib;
  std::string via;
  std::string make;
  Strings tensors;
  std::optional<bool> threads;
  /// From a config: folders for PYTHONPATH, and its own.
  Strings python_path;
  std::string home;
};

/// What every command that loads a target takes.
struct CheckOptions {
  std::string config;
  TargetOptions target;
  Strings lifecycle_files;
  Strings filters;
  std::optional<std::int64_t> iterations;
  std::optional<std::int64_t> jobs;
  std::optional<double> timeout;
  std::string max_memory;
  std::string shard;
  std::string under;
  bool pairs = false;
  std::optional<bool> strict;
  std::optional<bool> exhaustive;
  std::optional<bool> deep;
};

struct ReportOptions {
  std::string json;
  std::string junit;
  std::string markdown;
  std::string html;
  std::string sarif;
  bool is_verbose = false;
};

inline constexpr const char* default_baseline = "lifetime-check-baseline.toml";

struct GateOptions {
  std::string baseline;
  bool update = false;
  /// The whole command line, to derive the one that updates the baseline.
  Strings typed;
};

struct RunOptions {
  Strings targets;
  CheckOptions check;
  GateOptions gate;
  ReportOptions reports;
};

struct WatchOptions {
  Strings command;
  std::string config;
  std::optional<bool> strict;
  GateOptions gate;
  ReportOptions reports;
};

struct SuiteOptions {
  /// A descriptor. Without one, it only says where the meters are.
  int journal = -1;
  std::string python;
  std::string python_version;
  GateOptions gate;
  ReportOptions reports;
};

struct MergeOptions {
  Strings files;
  std::string config;
  std::optional<bool> strict;
  GateOptions gate;
  ReportOptions reports;
};

struct RenderOptions {
  Strings files;
  ReportOptions reports;
};

struct CompareOptions {
  std::string before;
  std::string after;
  bool strict = false;
  ReportOptions reports;
};

struct ListOptions {
  Strings targets;
  CheckOptions check;
};

struct InitOptions {
  std::string module;
  std::string python;
  std::string checks = "checks.py";
};

struct ReplayOptions {
  std::string case_id;
  /// The adapter's file, where the case id has only its name; both targets, for a pair.
  Strings adapters;
  CheckOptions check;
  bool gdb = false;
  std::string emit;
};

struct ExploreOptions {
  std::string target;
  CheckOptions check;
  std::optional<double> seconds;
  std::optional<std::int64_t> cases;
  std::int64_t seed = 1;
  bool fails_allocations = false;
  std::string folder = "lifetime-check-cases";
  GateOptions gate;
  ReportOptions reports;
};

}  // namespace lifetime
