#pragma once

#include <map>

#include "harness/model/run.hpp"

namespace lifetime {

/// A violation, by its place in a run.
struct Failure {
  std::size_t case_index;
  Rule rule;
  Severity severity;
};

/// The failures that share a key, smallest case first, before confirmation has had its say.
std::map<FindingKey, std::vector<Failure>> group_failures(const Run& run);

/// Null if the violation has been taken back.
Violation* violation_of(Run& run, const Failure& failure);

/// Judges the cases together and sets `run.findings`, errors first. It can be repeated, also after
/// cases were added.
void gather_findings(Run& run);

}  // namespace lifetime
