#pragma once

#include <filesystem>
#include <ostream>

#include "reports/baseline/baseline.hpp"

namespace lifetime {

inline constexpr int baseline_schema = 3;
inline constexpr std::size_t largest_baseline = std::size_t{32} << 20;

/// Throws InputError, with the file and the line.
Baseline read_baseline(const std::filesystem::path& file);

/// Throws InputError, and writes nothing, if `read_baseline` would refuse the file.
void write_baseline(std::ostream& stream, const Baseline& baseline);

}  // namespace lifetime
