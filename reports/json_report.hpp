#pragma once

#include <ostream>

#include "reports/saved_run.hpp"

namespace lifetime {

inline constexpr int report_schema = 3;

/// The whole run, a case to a line.
void write_json(std::ostream& stream, const Run& run);

/// Reads what `write_json` wrote. Throws InputError, with the file and where possible the line.
std::vector<SavedRun> read_runs(const Strings& files);

}  // namespace lifetime
