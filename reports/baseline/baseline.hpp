#pragma once

#include <map>

#include "reports/baseline/case_patterns.hpp"

namespace lifetime {

/// What people wrote about an entry. Updates keep it.
struct Notes {
  Strings comments;
  std::string reason;
  std::string link;
  /// The target's versions that the entry applies to.
  std::string versions;
};

/// What each exchange loses in some cases, at most.
struct RecordedLoss {
  /// In bytes; for a missed release, in blobs.
  double amount = 0;
  double blocks = 0;
  CasePatterns cases;
};

/// What one test loses to one finding.
struct AcceptedLoss {
  /// Blocks or references.
  std::int64_t count = 0;
  std::int64_t bytes = 0;
  /// How many lines allocate it.
  std::int64_t lines = 0;
};

struct AcceptedFinding {
  FindingKey key;
  Notes notes;
  /// For the reader only.
  std::string trigger;
  /// Empty where chance decides which cases fail; then any may.
  CasePatterns cases;
  std::int64_t case_count = 0;
  /// For heap growth: one case, and what it lost.
  std::string measured_in;
  double bytes_per_exchange = 0;
  std::vector<RecordedLoss> losses;
  /// The functions that allocate what is lost.
  std::string allocated_in;
  /// The --iterations that it takes to see it; 0 in an entry of schema 1.
  std::int64_t iterations = 0;
  /// It was recorded when checks had no snapshots, and some of their faults other keys.
  bool predates_snapshots = false;
  /// Of a suite, by id.
  std::map<std::string, AcceptedLoss> tests;
  /// Only a deep run can see it.
  bool is_deep = false;
};

/// Which cases a target had, and which of them it accepted.
struct RecordedCoverage {
  std::string target;
  Notes notes;
  /// It had the catalogue's tensors and lifecycles up to this revision, less `lacks`, plus `added`.
  int revision = 0;
  Strings lacks;
  Strings added;
  Strings imports;
  Strings exports;
  Strings meters;
  /// Schema 1 has none of these three.
  std::int64_t iterations = 0;
  std::int64_t blind_spots = 0;
  bool exhaustive = false;
  /// If not empty, no other cases were run.
  CasePatterns only;
  CasePatterns refused;
};

/// The findings that a project has accepted for now.
struct Baseline {
  /// Those that belong to no entry.
  Strings comments;
  std::vector<AcceptedFinding> findings;
  std::vector<RecordedCoverage> coverage;
};

/// The names of the targets that `run` has written into it.
Strings targets_of(const Baseline& baseline);

/// Marks the run's known findings, and sets its complaints.
void apply_baseline(const Baseline& baseline, Run& run);

/// Makes the baseline accept the run. Entries whose cases were not run are kept; the stale ones
/// that it removes are returned.
std::vector<AcceptedFinding> update_baseline(Baseline& baseline, const Run& run);

}  // namespace lifetime
