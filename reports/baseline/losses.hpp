#pragma once

#include "reports/baseline/target_view.hpp"

// How much a finding loses, and where. docs/reference.md#the-baseline has the tolerances.

namespace lifetime {

/// Adds what the finding's cases lose. An earlier figure stays only for cases that were not run.
void record_losses(const TargetView& view, const Finding& finding, AcceptedFinding& entry);

struct Enlargement {
  const CaseResult* result;
  /// "it has grown from 24 B to 20 KiB per exchange"
  std::string words;
};

/// The first of the cases that clearly loses more than the entry accepts.
std::optional<Enlargement> find_enlargement(const AcceptedFinding& entry,
                                            const CasePatterns::Cases& cases);

/// Whether `now` is at least twice `before`, allowing for what malloc adds to each block.
bool has_doubled(double before, double now, double blocks);

/// The functions of the finding's allocation, without files and lines, which change too easily.
/// Empty if one of them has no name.
std::string allocator_of(const Finding& finding);

/// Whether the first function of such a text follows the stack's location. A compiler may have
/// inlined the one into the other.
bool passes_through(const Stack& stack, const std::string& allocator);

/// Whether a short loop may well miss the finding.
bool is_rare(const Finding& finding, const CasePatterns::Cases& failing);

}  // namespace lifetime
