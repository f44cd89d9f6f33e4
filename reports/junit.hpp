#pragma once

#include <ostream>
#include <span>

#include "reports/saved_run.hpp"

namespace lifetime {

/// A suite per target, with a test per finding, complaint and path: its size does not depend on the
/// number of cases.
void write_junit(std::ostream& stream, std::span<const SavedRun> runs);

}  // namespace lifetime
