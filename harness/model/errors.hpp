#pragma once

#include <stdexcept>

namespace lifetime {

/// Bad usage or a bad input file. The message names the input and the mend.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The input was fine, but the check could not be made.
struct CannotCheck : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace lifetime
