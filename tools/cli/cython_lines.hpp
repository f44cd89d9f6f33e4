#pragma once

#include <map>

#include "harness/run/executor/symbols.hpp"

namespace lifetime {

/// Cython's C file names the line of the .pyx in a comment before the code for each statement.
class CythonLines {
 public:
  /// The same place if it is not Cython's, or the C file is gone.
  Place traced(Place place);

 private:
  /// For each C file: from which of its lines on, which "FILE:LINE" applies.
  std::map<std::string, std::map<long, std::string>> files_;
};

}  // namespace lifetime
