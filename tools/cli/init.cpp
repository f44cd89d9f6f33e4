#include "harness/model/escaping.hpp"
#include "reports/markup.hpp"
#include "reports/output_file.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/display.hpp"
#include "tools/cli/installation.hpp"
#include "tools/cli/programs.hpp"
#include "tools/cli/targets.hpp"

namespace lifetime {
namespace {

namespace fs = std::filesystem;

constexpr const char* config_file = "lifetime-check.toml";

bool is_taken(const fs::path& file) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(file, ignored));
}

void write_config(std::ostream& stream, const InitOptions& options) {
  stream << "schema = 1\ntargets = [" << toml_string(options.checks) << "]\n";
  if (!options.python.empty()) stream << "python = " << toml_string(options.python) << '\n';
}

}  // namespace

ExitStatus init_command(const InitOptions& options) {
  if (!is_dotted_name(options.module)) {
    throw InputError(
        text("'{}' is not a module's name; write it as you would import it", options.module));
  }
  if (!options.checks.ends_with(".py"))
    throw InputError(text("--checks '{}' must end in .py", options.checks));
  if (is_taken(options.checks)) {
    throw InputError(text("{} exists already; name another file with --checks", options.checks));
  }
  check_writable(options.checks);
  const ProgramResult starter = run_program(
      {find_python(options.python), installed("python/answer.py"), "init", options.module});
  if (!starter.succeeded) {
    const std::string words = split(trim(starter.output), '\n').back();
    throw CannotCheck(text("cannot read {}: {}", options.module,
                           words.empty() ? "importing it ends the interpreter" : words));
  }
  replace_file(options.checks, [&](std::ostream& stream) { stream << starter.output; });
  Console console = standard_output();
  Strings next{"lifetime-check", "run"};
  if (is_taken(config_file)) {
    console.line(text("wrote {}, and left {} as it is", options.checks, config_file));
    next.push_back(options.checks);
    if (!options.python.empty()) next.insert(next.end(), {"--python", options.python});
  } else {
    replace_file(config_file, [&](std::ostream& stream) { write_config(stream, options); });
    console.line(text("wrote {} and {}", options.checks, config_file));
  }
  console.line(text("The arguments are guesses. Read them, and then: {}", shell_command(next)));
  return ExitStatus::passed;
}

}  // namespace lifetime
