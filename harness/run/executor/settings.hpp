#pragma once

#include <atomic>
#include <chrono>
#include <functional>

#include "harness/model/run.hpp"
#include "harness/run/executor/symbols.hpp"
#include "harness/run/wire/protocol.hpp"

namespace lifetime {

enum class HostKind : std::uint8_t { native, python, managed };

/// How to start a target's workers.
struct Launch {
  /// The target as the user named it.
  std::string spec;
  /// Its name in case ids, where that does not come from the adapter.
  std::string name;
  /// The same, if it turns out to be a checks file.
  std::string checks_name;
  HostKind host = HostKind::managed;
  /// Starts a worker of that host.
  Strings command;
  /// They follow the command, and tell a native or Python worker what to load: a plug-in and its
  /// argument, or a kind of Python target and its details.
  Strings target_words;
  /// The heap counter or a sanitizer's runtime, to preload.
  std::string preload;
  /// What `replay` needs, after a case id, to reach this target.
  Strings replay_arguments;
  /// NAME=VALUE, each in place of the inherited variable.
  Strings environment;
  /// If there are any, they stand in place of the catalogue's.
  std::vector<Tensor> tensors;
  /// Keeps files that were made for the command, and removes them when it goes.
  std::shared_ptr<void> scratch;
  /// The command and the environment are made for it already.
  Tool under = Tool::none;
  /// It begins with "; ".
  std::string hint_if_it_dies;
  /// Whether the target may be called from several threads at once. If it is empty, an adapter
  /// says so itself, and a checks file is not.
  std::optional<bool> threads;
};

using Seconds = std::chrono::duration<double>;

struct Settings {
  int jobs = 1;
  /// For one step.
  Seconds timeout{10};
  Limits limits;
  /// Globs over case ids; a case is selected if any matches, or if there is none.
  Strings filters;
  /// Whether each glob has to select a case, and each target to have one.
  bool needs_every_filter = false;
  bool needs_every_target = false;
  bool is_deep = false;
  Shard shard;
  /// Runs the one worker under gdb, on the terminal, with no time limit.
  bool debugger = false;
  /// Set from a signal handler to end the run early.
  const std::atomic<bool>* interrupted = nullptr;
  /// Told what is being done for a target, and how far that is; `total` is 0 where unknown.
  std::function<void(std::string_view activity, std::size_t done, std::size_t total)> progress =
      [](auto...) {};

  /// Told the files that a target has loaded, before any of its cases is run. It may throw.
  std::function<void(const Strings& files)> on_load = [](const Strings&) {};

  /// Names addresses in libraries; see symbols.hpp.
  Locator locate;

  bool is_interrupted() const { return interrupted && *interrupted; }
};

}  // namespace lifetime
