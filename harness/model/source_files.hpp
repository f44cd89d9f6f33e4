#pragma once

#include <filesystem>
#include <string>

namespace lifetime {

/// pip builds a copy of the project, and a container has it in another folder. So a file that is
/// gone is looked for under the longest end of its path; a bare name could be any library's.
/// The result is relative to `checkout`, or empty.
std::filesystem::path moved_into(const std::filesystem::path& checkout,
                                 const std::filesystem::path& file);

/// What stands at FILE:LINE, without its indentation. Empty if the file cannot be found.
std::string text_at(const std::string& source);

}  // namespace lifetime
