#include "tools/cli/managed/compilation.hpp"

#include <cstdlib>
#include <cstring>

#include "harness/model/escaping.hpp"
#include "harness/run/executor/process.hpp"
#include "tools/cli/programs.hpp"

namespace lifetime {

namespace fs = std::filesystem;

std::shared_ptr<fs::path> make_scratch_folder() {
  const char* named = std::getenv("TMPDIR");
  const fs::path parent = fs::absolute(named && *named ? named : "/tmp");
  std::string pattern = parent / "lifetime-check-XXXXXX";
  if (!mkdtemp(pattern.data())) {
    throw CannotCheck(text("cannot make a folder in {}: {}; set TMPDIR to a writable one",
                           parent.string(), std::strerror(errno)));
  }
  return {new fs::path(pattern), [](const fs::path* folder) {
            std::error_code ignored;
            remove_all(*folder, ignored);
            delete folder;
          }};
}

fs::path find_runtime(const char* variable, const char* folder, const char* program) {
  const char* home = std::getenv(variable);
  const bool has_home = home && *home;
  const std::string found =
      find_program(has_home ? (fs::path(home) / folder / program).string() : program);
  return found.empty() ? fs::path() : fs::canonical(found);
}

Strings files_in(const fs::path& folder, std::string_view extension) {
  Strings files;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().extension() == extension) files.push_back(fs::absolute(entry.path()));
  }
  std::ranges::sort(files);
  return files;
}

void compile(Strings command, const std::vector<Strings>& inputs, std::string_view mend) {
  for (const Strings& words : inputs) command.insert(command.end(), words.begin(), words.end());
  const ProgramResult result = run_program(command);
  if (result.succeeded) return;
  const Strings lines = split(trim(result.output), '\n');
  const auto error = std::ranges::find_if(
      lines, [](const std::string& line) { return line.find("error") != std::string::npos; });
  throw CannotCheck(text("the worker does not compile ({}); {}",
                         printable(error == lines.end() ? lines.front() : *error), mend));
}

}  // namespace lifetime
