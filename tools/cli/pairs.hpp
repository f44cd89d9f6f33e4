#pragma once

#include "harness/run/executor/settings.hpp"

namespace lifetime {

/// A launch for every ordered pair. Throws InputError unless all are adapters or modules of one
/// interpreter.
std::vector<Launch> pair_launches(const std::vector<Launch>& singles);

bool is_pair_launch(const Launch& launch);

}  // namespace lifetime
