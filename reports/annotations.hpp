#pragma once

#include <ostream>

#include "harness/model/run.hpp"

namespace lifetime {

/// GitHub's workflow commands, one for each obstacle, new finding and complaint.
void write_annotations(std::ostream& stream, const Run& run);

}  // namespace lifetime
