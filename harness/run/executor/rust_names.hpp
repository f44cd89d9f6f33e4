#pragma once

#include <string>

// The C++ runtime demangles neither of Rust's schemes.

namespace lifetime {

/// From what the C++ runtime has made of the symbol. Empty if it is not Rust's.
std::string legacy_rust_name(std::string demangled);

/// "crate::Type::method" for a symbol that begins with `_R`, without generic arguments. What it
/// cannot read stays as it is.
std::string v0_rust_name(const std::string& symbol);

}  // namespace lifetime
