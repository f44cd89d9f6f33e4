#pragma once

#include <string>

#include "harness/meters/snapshot/observed.hpp"

// Finds the functions by which Python enters an extension, whichever tool has bound them.

namespace lifetime::snapshot {

/// False if no such library is loaded.
bool check_extension(const std::string& file, const std::string& name, Address module);

/// The name of the checked extension that has this address; empty for other code.
std::string module_name_at(Address code);

/// The checked module whose state begins at this address, or 0.
Address module_with_state(Address state);

/// Among its slots, methods and getters.
bool has_checked_code(Address type);

/// Wraps those of them that are checked code.
void wrap_type(Address type, const std::string& name);

/// The same for the members of a module or a class, whatever they are.
void wrap_members(Address dictionary, const std::string& owner);

/// Wraps the calling of its instances, which are pointers to any native function.
void wrap_foreign_calls(Address type, const std::string& name);

/// A type or a function may be made at its first use.
void wrap_what_is_new_in(Address result);

}  // namespace lifetime::snapshot
