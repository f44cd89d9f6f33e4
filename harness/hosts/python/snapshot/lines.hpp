#pragma once

#include <string_view>

#include "harness/model/text.hpp"

// Numbers the lines of Python at which a watched program allocates.

namespace lifetime::snapshot {

/// The innermost line of this thread, together with the innermost one of the user's own files. It
/// is 0 while a library is being imported, and its hash is then `excused_line`.
std::uint32_t number_of_running_line();
std::uint64_t hash_of_running_line();

/// As the frames of a stack.
const Strings& frames_of_line(std::uint32_t number);

/// Whether it is neither installed nor made at run time.
bool is_users_file(std::string_view file);

}  // namespace lifetime::snapshot
