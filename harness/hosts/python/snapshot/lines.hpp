#pragma once

#include <string_view>

#include "harness/model/text.hpp"

// Numbers the lines of Python at which a watched program allocates.

namespace lifetime::snapshot {

/// Sets `running_line`. That of a thread is its innermost one, together with the innermost one of
/// the user's own files. It is excused while a library is being imported.
void start_reading_lines();

/// As the frames of a stack.
const Strings& frames_of_line(std::uint32_t number);

/// Whether it is neither installed nor made at run time.
bool is_users_file(std::string_view file);

}  // namespace lifetime::snapshot
