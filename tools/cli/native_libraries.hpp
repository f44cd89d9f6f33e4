#pragma once

#include <array>
#include <filesystem>

#include "tools/cli/options.hpp"

namespace lifetime {

/// A built-in adapter that opens a shared library.
struct NativeLibrary {
  std::string_view name;
  std::string_view file;
  /// The Python package that carries the file.
  std::string_view package;
};

inline constexpr std::array<NativeLibrary, 2> native_libraries{{
    {"libtorch", "libtorch_cpu.so", "torch"},
    {"mxnet", "libmxnet.so", "mxnet"},
}};

/// Through --lib, or else --python. Throws CannotCheck if it is not there.
std::filesystem::path find_library(const NativeLibrary& library, const TargetOptions& options);

}  // namespace lifetime
