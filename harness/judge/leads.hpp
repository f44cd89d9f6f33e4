#pragma once

#include <map>

#include "harness/model/evidence.hpp"

namespace lifetime {

/// What the cases that show one fault have in common.
struct Cause {
  std::string target;
  Rule rule = Rule::crash;
  /// That of the clause, whatever excuses the case.
  Severity gravity = Severity::error;
  Role role = Role::consumer;
  std::string function;

  auto operator<=>(const Cause&) const = default;
};

enum class Standing : std::uint8_t {
  stands,
  /// It follows from another lead of its case.
  symptom,
  /// It is not the target's fault.
  excused,
  /// A longer run did not show it: a cache had filled, or a release was only slow.
  cleared,
};

/// Something that a case broke, with all that the evidence says of it.
struct Lead {
  std::size_t case_index = 0;
  Cause cause;
  Violation violation;
  Standing standing = Standing::stands;
  Reason excuse;
  /// Whether the experiments to find its function have been made.
  bool is_blamed = false;
};

/// Weighs all that the cases broke, in their order. It serves the inquiry, to choose what to run
/// next, and `decide`.
std::vector<Lead> leads_in(const std::vector<CaseEvidence>& cases);

/// What the confirming runs of each cause come to.
std::map<Cause, Confirmation> confirmations_of(const std::vector<Lead>& leads);

}  // namespace lifetime
