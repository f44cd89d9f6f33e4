#pragma once

#include <filesystem>

namespace lifetime {

/// A file or folder of the product, found from this program's own place. Throws CannotCheck if it
/// is not there.
std::filesystem::path installed(const std::filesystem::path& name);

}  // namespace lifetime
