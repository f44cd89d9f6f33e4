#pragma once

#include "harness/model/program.hpp"
#include "harness/model/run.hpp"

namespace lifetime {

/// Gives the run a case for each process, and its findings, the fastest growth first.
Run decide_program(Run run, const std::vector<ProcessObservation>& processes);

}  // namespace lifetime
