#pragma once

#include <optional>
#include <span>

#include "harness/model/run.hpp"

namespace lifetime {

using Gauge = std::int64_t Sample::*;

/// Whether the gauge rose in every window so far.
bool rises_throughout(std::span<const Sample> samples, Gauge gauge);

/// Growth that continued through all ten windows, as the rule that it breaks. One flat window
/// clears a case: caches fill, leaks don't.
std::optional<Rule> steady_growth(std::span<const Sample> samples);

/// Whether the windows that are still to come could end in such a verdict.
bool may_still_grow(std::span<const Sample> samples);

/// Empty if the loop is too short to have a rate.
std::optional<Cost> cost_of(const Loop& loop);

}  // namespace lifetime
