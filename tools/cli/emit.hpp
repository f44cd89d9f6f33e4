#pragma once

#include "harness/run/inquiry/runner.hpp"

namespace lifetime {

/// Throws InputError unless the launch is of one Python target.
void check_emittable(const Launch& launch);

/// Writes a script that shows the case's gravest violation without the harness, once it has been
/// seen to fail. Throws CannotCheck, and writes nothing, where there is no such script.
void emit_script(const Launch& launch, const Replay& replay, const std::string& file);

}  // namespace lifetime
