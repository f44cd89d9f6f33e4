#pragma once

#include <set>

#include "reports/baseline/suite.hpp"
#include "reports/console.hpp"

// What `pytest --lifetimes` shows.

namespace lifetime {

/// Words why tests fail. A finding is given in full only for the first that shows it.
class FailureTexts {
 public:
  /// Empty if the test has no error that is new: neither in the baseline, nor said of it before.
  std::string text_for(const Run& run, const CaseResult& test, const SuiteGate& gate);

  bool has_given_in_full(const FindingKey& key) const { return first_tests_.contains(key); }

 private:
  std::map<FindingKey, std::string> first_tests_;
  std::set<std::pair<FindingKey, std::string>> said_;
};

/// Findings that no failure has in full are given so here.
void print_suite_summary(Console& console, const Run& run, const SuiteGate& gate,
                         const FailureTexts& failures, bool is_verbose);

}  // namespace lifetime
