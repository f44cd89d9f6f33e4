#pragma once

#include <chrono>

#include "harness/hosts/python/snapshot/sightings.hpp"
#include "harness/run/wire/suite_journal.hpp"

namespace lifetime::snapshot {

enum class SnapshotNeed : std::uint8_t { none, in_time, now };

/// Observes the tests that this process runs, each as a period, and writes the journal.
class SuiteObserver {
 public:
  /// Starts the meters. The descriptor stays the caller's.
  explicit SuiteObserver(int journal);
  SuiteObserver(const SuiteObserver&) = delete;
  SuiteObserver& operator=(const SuiteObserver&) = delete;
  ~SuiteObserver();

  int journal() const { return journal_; }
  void note_module(const std::string& name);
  void note_other_extension() { circumstances_.has_other_extensions = true; }
  void note_checked_dependencies() { circumstances_.checks_dependencies = true; }
  /// Before the first test.
  void prove();

  TestToken begin_test(const std::string& id);
  /// Goes on with the last test, for the fixtures that an early stop has left standing.
  void resume_test();
  SnapshotNeed end_test(bool is_skipped);
  /// Ties every move of a count so far to the tests that have ended.
  void count_all();
  /// Of an object that was there at the last snapshot, in the last test.
  bool has_moved_counts() const;

  /// Whether the last snapshot would have anything to say.
  bool wants_last_snapshot() const { return !waiting_.empty() || has_unlisted_holdings_; }
  void take_snapshot(bool is_last, bool follows_unchecked = false);

  /// In a fork of the process that is ending.
  void note_end(const Sighting& how, bool is_interrupted);

 private:
  void write(const SuiteEntry& entry) const;
  void gather_calls();
  void count_all_if_affordable();

  int journal_;
  std::int64_t process_;
  Circumstances circumstances_;
  SuiteEntry::Test running_;
  Period period_ = nobodys;
  std::vector<SuiteEntry::Test> waiting_;
  bool has_unlisted_holdings_ = false;
  /// The first and the last test with native code since the last full census.
  std::pair<Period, Period> uncounted_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::duration counting_time_{};
};

/// A process has one observer at a time. These throw CannotCheck if it has one, or has none.
void start_suite(int journal);
SuiteObserver& started_suite();
void end_suite();

}  // namespace lifetime::snapshot
