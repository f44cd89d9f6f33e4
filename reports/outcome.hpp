#pragma once

#include "harness/model/run.hpp"

namespace lifetime {

enum class ExitStatus : std::uint8_t {
  /// No new error.
  passed = 0,
  /// A new error or lost coverage; with --strict, also a warning or a stale baseline entry.
  failed = 1,
  /// Bad usage or a bad input file.
  bad_input = 2,
  /// A target did not load, no case was selected, or a target accepted nothing.
  could_not_check = 3,
  interrupted = 130,
};

struct Outcome {
  ExitStatus status = ExitStatus::passed;
  /// "failed: 1 error, 2 warnings"
  std::string verdict;
  /// Why the run could not check what it was asked to, each with the mend.
  Strings obstacles;
};

bool fails(const Run& run, const Finding& finding);
bool fails(const Run& run, const Complaint& complaint);
bool has_failure(const Run& run);

Outcome outcome_of(const Run& run);

}  // namespace lifetime
