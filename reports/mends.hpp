#pragma once

#include "harness/model/run.hpp"

namespace lifetime {

/// The mend in the terms of the finding's binding tool or host. Empty where those of C will do.
std::string_view fitted_mend(const Run& run, const Finding& finding);

}  // namespace lifetime
