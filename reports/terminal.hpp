#pragma once

#include "reports/comparison.hpp"
#include "reports/console.hpp"

namespace lifetime {

/// A table per target, the findings, and the totals.
void print_run(Console& console, const Run& run);

/// What is new, fixed and changed, and the verdict.
void print_comparison(Console& console, const Comparison& comparison);

/// The run's one case step by step, and its findings.
void print_replay(Console& console, const Run& run);

}  // namespace lifetime
