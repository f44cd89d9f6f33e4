#pragma once

#include <filesystem>
#include <functional>
#include <ostream>

namespace lifetime {

/// Where a link leads, also if that does not exist yet.
std::filesystem::path behind_links(std::filesystem::path file);

/// Throws InputError if `replace_file` is bound to fail. It leaves nothing behind.
void check_writable(const std::filesystem::path& file);

/// Replaces the file in one step, or throws InputError and leaves it as it was. A link is followed,
/// and a device or a pipe is written to directly.
void replace_file(const std::filesystem::path& file,
                  const std::function<void(std::ostream&)>& write);

}  // namespace lifetime
