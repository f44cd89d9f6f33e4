#pragma once

#include "reports/comparison.hpp"
#include "reports/console.hpp"
#include "reports/finding_groups.hpp"

namespace lifetime {

void print_finding(Console& console, const Run& run, const FindingGroup& group);
void print_complaint(Console& console, const Run& run, const Complaint& complaint);

/// The findings, what was not checked, and the totals. A verbose one has a table per target.
void print_run(Console& console, const Run& run, bool is_verbose);

/// What is new, fixed and changed, and the verdict.
void print_comparison(Console& console, const Comparison& comparison);

/// The run's one case step by step, and its findings.
void print_replay(Console& console, const Run& run);

}  // namespace lifetime
