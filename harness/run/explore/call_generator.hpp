#pragma once

#include "harness/model/abilities.hpp"
#include "harness/run/explore/dice.hpp"

// Generates the cases of a checks file.

namespace lifetime {

/// The check's usual arguments, and then some in which each example has a change of its own.
std::vector<Arguments> generate_arguments(const Entry& check, std::uint64_t seed);

/// Several calls, whose arguments and results are used and dropped in any order.
Strings generate_calls(const Abilities& target, Dice& dice);

}  // namespace lifetime
