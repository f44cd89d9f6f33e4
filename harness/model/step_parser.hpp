#pragma once

#include "harness/model/lifecycle.hpp"

namespace lifetime {

struct StepError : InputError {
  StepError(std::size_t index, const std::string& message) : InputError(message), step(index) {}
  std::size_t step;
};

/// Reads and checks steps. Holders that they leave alive are dropped at the end, oldest first.
Lifecycle parse_steps(const Strings& texts);

}  // namespace lifetime
