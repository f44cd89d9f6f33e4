#pragma once

#include <filesystem>

#include "harness/runner/settings.hpp"

namespace lifetime {

/// A file or folder of the product, found from this program's own place. Throws CannotCheck if it
/// is not there.
std::filesystem::path installed(const std::filesystem::path& name);

inline bool is_python_launch(const Launch& launch) {
  return contains(launch.command, installed("python/worker.py"));
}

}  // namespace lifetime
