#pragma once

#include "harness/model/task.hpp"

namespace lifetime {

/// Commits the fault, for the sanitizer or Valgrind to report under the options that cases get.
void run_self_test(int job, SelfTest self_test);

}  // namespace lifetime
