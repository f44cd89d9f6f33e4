#pragma once

#include <map>

#include "harness/model/evidence.hpp"
#include "harness/model/run.hpp"

namespace lifetime {

enum class Standing : std::uint8_t {
  stands,
  /// It follows from another candidate of its case.
  symptom,
  /// It is not the target's fault.
  excused,
  /// A longer run did not show it: a cache had filled, or a release was only slow.
  cleared,
};

/// A violation that may become a finding, with all that the evidence says of it.
struct Candidate {
  std::size_t case_index = 0;
  /// That of the finding that it would join, with the clause's severity whatever excuses the case.
  FindingKey key;
  Violation violation;
  Standing standing = Standing::stands;
  Reason excuse;
  /// Whether the experiments to find its function have been made.
  bool is_blamed = false;
};

/// Weighs all that the cases broke, in their order. It serves the inquiry, to choose what to run
/// next, and `decide`.
std::vector<Candidate> candidates_in(const std::vector<CaseEvidence>& cases);

/// What the confirming runs of each cause come to.
std::map<FindingKey, Confirmation> confirmations_of(const std::vector<Candidate>& candidates);

}  // namespace lifetime
