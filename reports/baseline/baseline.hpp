#pragma once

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

/// Marks the run's known findings, and sets its complaints.
void apply_baseline(const Baseline& baseline, Run& run);

/// Makes the baseline accept the run. Entries whose cases were not run are kept; the stale ones
/// that it removes are returned.
std::vector<AcceptedFinding> update_baseline(Baseline& baseline, const Run& run);

}  // namespace lifetime
