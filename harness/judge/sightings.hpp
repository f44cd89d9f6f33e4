#pragma once

#include "harness/model/result.hpp"

// What snapshots have seen, as violations: the same for a test, a check and a function.
namespace lifetime {

/// Adds it to the violation that has its rule and that function, or else as a new one.
void add_sighting(std::vector<Violation>& violations, Sighting sighting, std::string function);

/// The order in which to add them. Twins end in any order, and the findings must not depend on it.
std::vector<Sighting> plainest_first(std::vector<Sighting> sightings);

/// For a case, whose other meters may have shown the same rule broken. A proof takes their place.
void add_sightings_of_case(std::vector<Violation>& violations,
                           const std::vector<Sighting>& sightings);

/// Adds those that come from other places, up to a few.
void add_stacks(std::vector<Stack>& stacks, const std::vector<Stack>& more);

/// For another twin with the same rule and function: adds its place, and the call that it has
/// failed, unless both are known.
void add_twins_stacks(std::vector<Stack>& stacks, std::vector<Stack> more, const std::string& when);

}  // namespace lifetime
