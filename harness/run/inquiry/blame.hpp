#pragma once

#include "harness/run/inquiry/inquiry.hpp"

namespace lifetime {

/// Finds by experiment the function behind each candidate that stands and has none yet: it is the
/// last one in the shortest beginning of the lifecycle that still breaks the rule. It also finds
/// the candidates that are not the target's: those that a `--via` library, or a shutdown with
/// nothing held, shows alone.
void assign_blame(const Inquiry& inquiry);

}  // namespace lifetime
