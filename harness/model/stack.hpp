#pragma once

#include "harness/model/text.hpp"

namespace lifetime {

inline constexpr const char* allocation_title = "allocation";
/// Of the call that a twin has made to fail.
inline constexpr const char* failure_title = "failed";
/// Of the native global that holds something.
inline constexpr const char* holder_title = "holder";
/// Of the native function itself, for want of a line in it.
inline constexpr const char* function_title = "function";

struct Stack {
  /// What happened there: "release 2", "touch", "allocation".
  std::string title;
  Strings frames;
  /// The first of the frames that is in the user's code.
  std::string location;
  /// Its FILE:LINE, with the whole path.
  std::string source;
  /// Set if another twin than the finding's own has shown it: what that one did differently.
  std::string when;
  /// What stands at `source`, if the file was found.
  std::string text;
  /// The native call that it is a part of, by its name in Python.
  std::string call;
};

}  // namespace lifetime
