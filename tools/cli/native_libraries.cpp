#include "tools/cli/native_libraries.hpp"

#include "harness/model/errors.hpp"
#include "tools/cli/programs.hpp"

namespace lifetime {

namespace fs = std::filesystem;

fs::path find_library(const NativeLibrary& library, const TargetOptions& options) {
  fs::path place = options.lib;
  if (place.empty()) {
    const std::string python = find_python(options.python);
    place = ask_python(python, {"package", std::string(library.package)});
    if (place.empty()) {
      throw CannotCheck(
          text("{} has no package '{}'; name {} or its folder with --lib, or an interpreter that "
               "has the package with --python",
               python, library.package, library.file));
    }
  }
  std::error_code ignored;
  for (const fs::path& file : {place, place / library.file, place / "lib" / library.file}) {
    // Past any link, since a library finds its own dependencies from where it was opened.
    if (is_regular_file(file, ignored)) return canonical(file);
  }
  throw CannotCheck(
      text("there is no {} at {}; name it or its folder with --lib", library.file, place.string()));
}

}  // namespace lifetime
