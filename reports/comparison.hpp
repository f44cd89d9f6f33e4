#pragma once

#include <array>

#include "reports/outcome.hpp"
#include "reports/saved_run.hpp"

namespace lifetime {

/// A measure of a finding or a target that differs between two runs.
struct Difference {
  std::string subject;
  std::string measure;
  std::string before;
  std::string after;
};

struct Comparison {
  /// The later run is judged as if the earlier one were its baseline.
  std::array<SavedRun, 2> runs;
  std::vector<Finding> added;
  std::vector<Finding> fixed;
  /// Findings of the earlier run whose cases the later one did not run.
  std::vector<Finding> not_compared;
  std::vector<Difference> changes;
  ExitStatus status = ExitStatus::passed;
  /// "regression: 2 new, 1 fixed, 0 changed"
  std::string verdict;
  Strings obstacles;

  const SavedRun& before() const { return runs[0]; }
  const SavedRun& after() const { return runs[1]; }
};

/// Targets are paired by name or, if each run has just one, whatever their names.
Comparison compare_runs(SavedRun before, SavedRun after, bool strict);

/// "torch 2.1.2 (old.json)"
std::string run_title(const SavedRun& saved);

/// The largest resident size that a loop of the target saw; 0 if none measured it.
std::int64_t peak_resident_bytes(const Run& run, const std::string& target);

}  // namespace lifetime
