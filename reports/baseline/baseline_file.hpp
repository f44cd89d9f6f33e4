#pragma once

#include <filesystem>
#include <ostream>

#include "reports/baseline/baseline.hpp"

namespace lifetime {

inline constexpr int baseline_schema = 2;

/// Throws InputError, with the file and the line.
Baseline read_baseline(const std::filesystem::path& file);

void write_baseline(std::ostream& stream, const Baseline& baseline);

}  // namespace lifetime
