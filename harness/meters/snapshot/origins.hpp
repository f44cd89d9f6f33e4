#pragma once

#include <array>

#include "harness/meters/snapshot/observed.hpp"

namespace lifetime::snapshot {

inline constexpr std::uint32_t most_origins = 1U << 17U;

/// Where checked code allocated or freed something. Each has a number; 0 is for all other code.
struct Origin {
  /// The native call that was running, or 0.
  std::uint32_t call = 0;
  /// Return addresses, innermost first, without the host's. Unused ones are 0.
  std::array<Address, 8> frames{};
  /// The number of the host's line that was running, where a whole program is watched.
  std::uint32_t line = 0;
  /// Checked code or a library of its own asked for it, and not the host on their behalf.
  bool is_direct = false;
  /// Code of the host's language ran in between.
  bool is_through_callback = false;

  /// Its blocks were seen to point, at this offset, to objects of this type that they do not keep
  /// alive, as the entries of a table of instances do.
  std::uint32_t borrowing_offset = 0;
  Address borrowed_type = 0;
  /// Its blocks were seen to have a reference count of their own, which ends at this offset.
  std::uint32_t count_end = 0;
};

/// Where an object of the host's has its type.
inline constinit Address type_offset = 8;

/// The interpreter, and the function in it that runs the host's language.
void set_host_code(Range module, Address evaluator);
void add_checked_code(Range module);
bool is_host_code(Address address);
bool is_checked_code(Address address);

/// Each costs time at every allocation, which a deep run can spare.
inline constinit int usual_checked_frames = 4;

/// For a whole program: every library counts as checked, and the host's own blocks have origins.
inline constinit bool follows_all_code = false;
/// It gives a number below `most_lines`, or 0 for no line.
inline constinit std::uint32_t (*running_line)() = nullptr;
inline constexpr std::uint32_t most_lines = 1U << 16U;
/// It is quicker, and gives a hash that tells those lines apart, or `excused_line`.
inline constinit std::uint64_t (*running_line_hash)() = nullptr;
inline constexpr std::uint64_t excused_line = 1;

/// The origin of the call whose return address lies just below `frame`, such as a hook's
/// `__builtin_dwarf_cfa()`. It has at most so many frames of checked code.
std::uint32_t origin_above(Address frame, int checked_frames = usual_checked_frames);

Origin& origin_numbered(std::uint32_t number);
/// The highest number so far.
std::uint32_t last_origin();

/// Whether checked code has allocated outside any native call since this was last asked.
bool take_unbordered_activity();

}  // namespace lifetime::snapshot
