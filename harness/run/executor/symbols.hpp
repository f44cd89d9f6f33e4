#pragma once

#include <functional>

#include "harness/model/evidence.hpp"

namespace lifetime {

/// What a library says of one address in it. Each part is empty where it does not say.
struct Place {
  /// As the linker has it.
  std::string symbol;
  /// "FILE:LINE"
  std::string line;
  /// The symbol of the function into which that one was inlined.
  std::string host;
};

/// In a header of the interpreter's, the standard library's or a binding tool's, or in code that
/// such a tool has generated for itself.
bool is_others_source(const Place& place);

/// Takes frames as workers record them, "LIBRARY+OFFSET", and gives a place for each.
using Locator = std::function<std::vector<Place>(const Strings& frames)>;

/// Puts names in place of the addresses, and keeps the frames between the harness's own.
void name_stacks(const std::vector<Stack*>& stacks, const Locator& locate);

/// The same for all stacks of the cases. One that has no frames left is dropped.
void name_frames(std::vector<CaseEvidence>& cases, const Locator& locate);

}  // namespace lifetime
