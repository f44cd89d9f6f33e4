#pragma once

#include <filesystem>

#include "harness/model/text.hpp"

// Asks other programs where things are.

namespace lifetime {

struct ProgramResult {
  bool succeeded = false;
  /// Standard output and standard error together.
  std::string output;
};

ProgramResult run_program(const Strings& command);

/// The interpreter that --python names, or the default. Throws CannotCheck if there is none.
std::string find_python(const std::string& named);

/// The last line that python/locate.py prints for the question; empty if it has no answer.
std::string ask_python(const std::string& python, const Strings& question);

/// The file of a shared library that `binary` would load, by the start of its name; or empty.
std::filesystem::path dependency_of(const std::filesystem::path& binary, std::string_view name);

}  // namespace lifetime
