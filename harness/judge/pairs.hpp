#pragma once

#include "harness/model/run.hpp"

namespace lifetime {

/// Takes from the cases of pairs the violations that one side shows alone in the same run, so that
/// each fault is that side's one finding. Such a case counts as not checked.
void excuse_faults_of_one_side(Run& run);

}  // namespace lifetime
