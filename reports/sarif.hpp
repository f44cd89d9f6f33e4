#pragma once

#include <ostream>
#include <span>

#include "reports/saved_run.hpp"

namespace lifetime {

/// SARIF 2.1.0, with a result for each finding and each complaint.
void write_sarif(std::ostream& stream, std::span<const SavedRun> runs);

}  // namespace lifetime
