#pragma once

#include <optional>

#include "reports/baseline/baseline.hpp"

// The findings of `pytest --lifetimes`, each of which has its test's id for a function.

namespace lifetime {

struct CheckedTest {
  std::string id;
  std::optional<Finding> finding;
  /// What each run of it loses.
  double bytes_per_run = 0;
};

/// Whether the baseline has the test's finding, from the same place and at more than half its
/// present size.
bool is_accepted(const Baseline& baseline, const CheckedTest& test);

/// The ids of the tests that the baseline has an entry for which no longer occurs.
Strings stale_tests(const Baseline& baseline, const std::vector<CheckedTest>& tests);

/// Changes only the entries of these tests.
void update_baseline(Baseline& baseline, const std::vector<CheckedTest>& tests);

/// The tests that a run has come across, without their parameters, and what it was asked to run.
struct Attendance {
  Strings present;
  /// Folders and files, as the beginnings of ids. None if only some of their tests were selected.
  Strings scopes;
};

/// The tests that the baseline has seen checked, and that are gone or skipped now.
Strings lost_tests(const Baseline& baseline, const Attendance& attendance);
void record_attendance(Baseline& baseline, const Attendance& attendance);

std::string failure_text(const Finding& finding);

}  // namespace lifetime
