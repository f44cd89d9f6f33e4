#pragma once

#include "harness/model/run.hpp"

// The places of a finding in a reader's words.

namespace lifetime {

struct LabelledLine {
  std::string label;
  std::string words;
};

/// The label of a line of the user's source, which follows its place.
inline constexpr const char* code_label = "code";

/// Where it happened, who holds what was lost, and where that was made.
std::vector<LabelledLine> place_lines(const Run& run, const Finding& finding);

/// Without the interpreter's own. Empty if they would say no more than the stack's place does.
Strings telling_frames(const Stack& stack);

/// How to get lines for the libraries whose findings have none; or nothing.
std::string advice_on_lines(const Run& run);

}  // namespace lifetime
