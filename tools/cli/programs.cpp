#include "tools/cli/programs.hpp"

#include <array>
#include <cstdio>

#include "harness/run/executor/process.hpp"
#include "tools/cli/installation.hpp"

namespace lifetime {

ProgramResult run_program(const Strings& command) {
  std::string line = "exec </dev/null 2>&1";
  for (const std::string& word : command) line += text(" '{}'", join(split(word, '\''), "'\\''"));
  // NOLINTNEXTLINE(cert-env33-c,bugprone-command-processor): every word is quoted.
  std::FILE* stream = popen(line.c_str(), "re");
  ProgramResult result;
  if (!stream) return result;
  std::array<char, 4096> chunk;
  while (const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), stream)) {
    result.output.append(chunk.data(), count);
  }
  result.succeeded = pclose(stream) == 0;
  return result;
}

std::string find_python(const std::string& named) {
  const std::string wanted = named.empty() ? "python3" : named;
  std::string python = find_program(wanted);
  if (!python.empty()) return python;
  throw CannotCheck(
      text("there is no interpreter '{}'; name the one that has the target with "
           "--python, as in --python env/bin/python",
           wanted));
}

std::string ask_python(const std::string& python, const Strings& question) {
  Strings command{python, installed("python/locate.py")};
  command.insert(command.end(), question.begin(), question.end());
  const ProgramResult result = run_program(command);
  return result.succeeded ? split(trim(result.output), '\n').back() : "";
}

std::filesystem::path dependency_of(const std::filesystem::path& binary, std::string_view name) {
  for (const std::string& line : split(run_program({"ldd", binary}).output, '\n')) {
    const std::size_t start = line.find("=> /");
    if (!trim(line).starts_with(name) || start == std::string::npos) continue;
    return line.substr(start + 3, line.rfind(" (") - start - 3);
  }
  return {};
}

}  // namespace lifetime
