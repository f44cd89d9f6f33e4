#pragma once

#include <optional>
#include <set>
#include <span>
#include <vector>

#include "harness/meters/snapshot/observed.hpp"

// All that knows the processor's instructions.

namespace lifetime::snapshot {

using MachineCode = std::vector<std::uint8_t>;

/// The size of a jump, which takes the place of a function's first instructions.
inline constexpr std::size_t jump_size = 5;

MachineCode jump_code(Address from, Address to);

/// Code for `place` that does what the function's first instructions do, and goes on with the rest
/// of it. Empty if one of them is not understood, or the function jumps in between them.
std::optional<MachineCode> moved_entry(std::span<const std::uint8_t> function, Address place);

/// Code that goes to `wrapper` with `context` for a sixth argument. A call from within `inside`
/// goes on behind that code instead, with all its registers: a compiler that sees both sides may
/// count on those that the function leaves alone.
MachineCode gate_code(Range inside, Address wrapper, Address context);

/// Those of the variables, of 8 bytes each, that the code for `start` stores to and names in no
/// other way.
std::set<Address> only_stored_to(std::span<const std::uint8_t> code, Address start,
                                 std::set<Address> variables);

/// Zeros all below the caller's frame, and touches nothing below `bottom`.
void wipe_stack_down_to(Address bottom);

}  // namespace lifetime::snapshot
