#pragma once

#include <filesystem>
#include <memory>

#include "harness/model/text.hpp"

// Compiles shipped sources for one run.

namespace lifetime {

/// A new temporary folder, which is removed with the last copy of the pointer.
std::shared_ptr<std::filesystem::path> make_scratch_folder();

/// The program in `folder` under the home that the variable names, or else the one on PATH; past
/// any link. Empty if there is none.
std::filesystem::path find_runtime(const char* variable, const char* folder, const char* program);

/// Those directly in the folder, sorted; none if it is no folder.
Strings files_in(const std::filesystem::path& folder, std::string_view extension);

/// Throws CannotCheck with the compiler's first error, and then `mend`.
void compile(Strings command, const std::vector<Strings>& inputs, std::string_view mend);

}  // namespace lifetime
