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

/// Wraps its slots, methods and getters that are checked code, and says if it has any.
bool wrap_type(Address type, const std::string& name);

/// The same for a member of a module or a class, whatever it is.
void wrap_callable(Address object, const std::string& name);

/// Wraps the calling of its instances, which are pointers to any native function.
void wrap_foreign_calls(Address type, const std::string& name);

/// A type or a function may be made at its first use.
void wrap_what_is_new_in(Address result);

}  // namespace lifetime::snapshot
