#pragma once

#include "harness/run/executor/settings.hpp"
#include "tools/cli/options.hpp"

namespace lifetime {

/// The names of the built-in Python adapters.
Strings python_targets();

/// Throws InputError for a target that cannot exist.
void check_spec(const std::string& spec);

/// Checks the target too, and throws CannotCheck for a missing interpreter.
Launch launch_for(const std::string& spec, const TargetOptions& options);

/// Takes --adapter out of its replay arguments.
void replay_without_adapter(Launch& launch);

/// Whether the target is named by its adapter's file.
bool is_adapter_file(const std::string& spec);

bool is_built_in(const std::string& spec);

/// Plain names with dots between them, as a module has.
bool is_dotted_name(const std::string& name);

/// The name that the checks in this file have in case ids: its stem, made plain.
std::string checks_name(const std::string& file);

}  // namespace lifetime
