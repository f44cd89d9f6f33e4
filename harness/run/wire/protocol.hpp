#pragma once

#include "harness/model/case.hpp"
#include "harness/model/task.hpp"

// Runner and worker exchange one line of JSON at a time:
//   runner: the tensors      worker: a Greeting
//   runner: a Batch          worker: the wait status of the child that ran it, and so on
// Both ends come from one build, so the encoding has no version.

namespace lifetime {

/// The descriptor that a worker is started with; high, to stay clear of a target's own.
inline constexpr int channel_descriptor = 200;
/// The environment variable that holds the id of its journal.
inline constexpr const char* journal_variable = "LIFETIME_CHECK_JOURNAL";

struct Greeting {
  /// Why the target did not load; empty if it did.
  std::string error;
  Abilities abilities;
  /// If not, the worker runs one batch itself and ends.
  bool forks = true;
};

struct Job {
  int importer = no_entry;
  int exporter = no_entry;
  /// Indices into the batch's lists.
  std::size_t lifecycle = 0;
  std::size_t tensor = 0;
  /// In place of the tensor, for a check.
  std::vector<Variation> variations;
  LoopLength loop = LoopLength::none;
  Snapshot snapshot = Snapshot::none;
  /// Import with the entry's carrier alone, without the user's function.
  bool carrier_only = false;
  /// In place of the loop: this many turns against the clock.
  std::int64_t timed_turns = 0;
  SelfTest self_test = SelfTest::none;
};

struct Limits {
  /// The length of a full loop, warm-up aside.
  std::int64_t iterations = 10'000;
  /// The user chose the length, so slow loops are not shortened.
  bool exact_iterations = false;
  std::int64_t max_memory = std::int64_t{2} << 30;
};

struct Batch {
  std::vector<Tensor> tensors;
  std::vector<Strings> lifecycles;
  std::vector<Job> jobs;
  Limits limits;
  /// Record stacks, and wait longer for late releases.
  bool thorough = false;
  /// A loop that grows goes on until the target's caches are full, so that later ones are flat.
  bool outlasts_caches = false;
};

template <class Message>
std::string encode(const Message& message);

template <class Message>
Message decode(const std::string& line);

}  // namespace lifetime
