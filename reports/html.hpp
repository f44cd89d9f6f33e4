#pragma once

#include <filesystem>
#include <ostream>
#include <span>

#include "reports/comparison.hpp"

// One page that needs no other file. `assets` is the folder with its markup, style and scripts.

namespace lifetime {

void write_html(std::ostream& stream, std::span<const SavedRun> runs,
                const std::filesystem::path& assets);
void write_html(std::ostream& stream, const Comparison& comparison,
                const std::filesystem::path& assets);

}  // namespace lifetime
