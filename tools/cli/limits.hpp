#pragma once

#include "harness/run/executor/settings.hpp"
#include "tools/cli/options.hpp"

namespace lifetime {

/// Returns the value, or throws InputError.
template <class Number>
Number within(const char* option, Number value, Number lowest, Number highest) {
  if (value >= lowest && value <= highest) return value;
  throw InputError(text("{} is {}; give a number from {} to {}", option, value, lowest, highest));
}

/// Throws InputError for a limit or a shard that is malformed or out of range.
Settings settings_from(const CheckOptions& options);

}  // namespace lifetime
