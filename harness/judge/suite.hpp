#pragma once

#include "harness/model/run.hpp"
#include "harness/model/sighting.hpp"

// The part of `decide` that is about tests.

namespace lifetime {

/// One stack has to hold on to something from so many tests to be worth a warning.
inline constexpr std::size_t many_tests = 20;

std::vector<CaseResult> results_of(const std::vector<TestObservation>& tests);

/// One for each rule and native function, with its tests in the order in which they ran.
std::vector<Finding> findings_of_tests(const std::vector<CaseResult>& results);

}  // namespace lifetime
