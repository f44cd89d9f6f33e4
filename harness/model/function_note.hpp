#pragma once

#include <string>

namespace lifetime {

/// What a report can say of a function that findings blame.
struct FunctionNote {
  std::string name;
  /// The call as a user writes it, where the name is only the adapter's.
  std::string written;
  /// FILE:LINE of its definition, if it has one in Python.
  std::string source;
};

}  // namespace lifetime
