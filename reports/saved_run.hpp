#pragma once

#include "harness/model/run.hpp"

namespace lifetime {

struct SavedRun {
  /// The file as the user named it; empty for a run that has just been made.
  std::string file;
  Run run;
};

}  // namespace lifetime
