#pragma once

#include <ostream>

#include "harness/model/case.hpp"

namespace lifetime {

/// A file for --lifecycle. The input is written with it if the two have one name.
void write_lifecycle_file(std::ostream& stream, const Case& saved);

}  // namespace lifetime
