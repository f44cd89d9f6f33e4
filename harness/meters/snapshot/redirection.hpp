#pragma once

#include <optional>
#include <span>

#include "harness/meters/loaded_module.hpp"
#include "harness/meters/snapshot/observed.hpp"

// Does to a running process what LD_PRELOAD does to a new one, so that no process is started twice.

namespace lifetime::snapshot {

struct Redirection {
  const char* name;
  Address hook;
  /// Gets the function that the hook stands in for. It must lie in this library's data.
  Address* original;
};

/// Where stored pointers are looked for. All memory takes some milliseconds.
enum class Sweep : std::uint8_t { globals, all_memory };

/// The first library that defines the function, other than the heap counter.
std::optional<LoadedModule> definer_of(const char* name);

/// Changes the definer's symbol table, for all that is bound from now on, and every pointer to the
/// function that is stored already. A function that nobody defines is left out.
bool redirect(std::span<const Redirection> redirections, Sweep sweep);

}  // namespace lifetime::snapshot
