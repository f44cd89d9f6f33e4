#include "tools/cli/installation.hpp"

#include "harness/model/errors.hpp"
#include "harness/model/text.hpp"

namespace lifetime {

std::filesystem::path installed(const std::filesystem::path& name) {
  const std::filesystem::path prefix =
      std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  std::filesystem::path file = prefix / "lib" / "lifetime-check" / name;
  if (!exists(file)) {
    throw CannotCheck(
        text("{} is missing; keep bin/ and lib/ of lifetime-check together", file.string()));
  }
  return file;
}

}  // namespace lifetime
