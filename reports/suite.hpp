#pragma once

#include <optional>

#include "reports/baseline/baseline.hpp"

// The findings of `pytest --lifetimes`, each of which has its test's id for a function.

namespace lifetime {

inline constexpr const char* suite_target = "pytest";

struct CheckedTest {
  std::string id;
  std::optional<Finding> finding;
  /// What each run of it loses.
  double bytes_per_run = 0;
};

/// Whether the baseline has the test's finding, at more than half its present size.
bool is_accepted(const Baseline& baseline, const CheckedTest& test);

/// The ids of the tests that the baseline has an entry for which no longer occurs.
Strings stale_tests(const Baseline& baseline, const std::vector<CheckedTest>& tests);

/// Changes only the entries of these tests.
void update_baseline(Baseline& baseline, const std::vector<CheckedTest>& tests);

std::string failure_text(const Finding& finding);

}  // namespace lifetime
