#pragma once

#include <ostream>
#include <span>

#include "reports/comparison.hpp"

// For a pull request or a step summary. Each fits GitHub's limit for a comment.

namespace lifetime {

void write_markdown(std::ostream& stream, std::span<const SavedRun> runs);
void write_markdown(std::ostream& stream, const Comparison& comparison);

}  // namespace lifetime
