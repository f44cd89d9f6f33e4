#pragma once

#include "harness/run/executor/settings.hpp"

// An output never destroys an input. Each function throws InputError, and ignores empty names.

namespace lifetime {

/// Refuses an output that cannot be written, or is the same file as another or an input.
void check_outputs(const Strings& outputs, const Strings& inputs);

/// The same for reports and baselines, which also never take the place of a program's code.
void check_data_outputs(const Strings& outputs, const Strings& inputs);

/// Has a run refuse an output that turns out to be a part of a target.
void protect_targets(Settings& settings, Strings outputs);

}  // namespace lifetime
