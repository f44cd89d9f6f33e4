#pragma once

#include "harness/model/run.hpp"
#include "reports/console.hpp"

namespace lifetime {

/// The findings of `watch`, how the program ended, and what was not checked.
void print_program_summary(Console& console, const Run& run, bool is_verbose);

}  // namespace lifetime
