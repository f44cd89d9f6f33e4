#pragma once

#include "harness/model/text.hpp"

// Keeps text from a target or a user from acting on a terminal or a shell.

namespace lifetime {

/// Valid UTF-8 on one line: control characters and stray bytes become visible escapes.
std::string printable(std::string_view raw);

/// The word as a POSIX shell reads it back, quoted only when it must be.
std::string shell_word(std::string_view word);
std::string shell_command(const Strings& words);

}  // namespace lifetime
