#pragma once

#include "harness/model/abilities.hpp"

namespace lifetime {

/// Throws CannotCheck unless the target's names can stand in case ids, and tell its cases apart.
void check_names(const Abilities& target);

}  // namespace lifetime
