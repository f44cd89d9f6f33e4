#pragma once

#include "harness/model/text.hpp"

namespace lifetime {

inline constexpr const char* allocation_title = "allocation";

struct Stack {
  /// What happened there: "release 2", "touch", "allocation".
  std::string title;
  Strings frames;
  /// The first of the frames that is in the user's code.
  std::string location;
  /// Its FILE:LINE, with the whole path.
  std::string source;
};

}  // namespace lifetime
