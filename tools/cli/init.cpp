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

bool has_tests() {
  std::error_code ignored;
  const auto options = fs::directory_options::skip_permission_denied;
  for (fs::recursive_directory_iterator entry(".", options, ignored), end; entry != end;
       entry.increment(ignored)) {
    const std::string name = entry->path().filename();
    if (name.ends_with("_test.py") || (name.starts_with("test_") && name.ends_with(".py")))
      return true;
    // An environment has other projects' tests.
    if (name.starts_with('.') || name.ends_with("-packages") || name == "build" ||
        entry.depth() == 2)
      entry.disable_recursion_pending();
  }
  return false;
}

void write_workflow(std::ostream& stream, const std::string& command) {
  stream << R"(name: lifetimes
on: [push, pull_request]
permissions:
  contents: read
jobs:
  lifetimes:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      # Add what the tests need. The variable LIFETIME_CHECK_WHEEL has the path or URL of the wheel.
      - run: pip install . pytest "$WHEEL"
        env:
          CFLAGS: -g
          WHEEL: ${{ vars.LIFETIME_CHECK_WHEEL }}
      - run: )"
         << command << '\n';
}

/// Tests have real arguments, which no guess can match.
void set_up_deep_run(const InitOptions& options) {
  const fs::path workflow = ".github/workflows/lifetimes.yml";
  const std::string command =
      shell_command({"pytest", "--lifetimes-deep", "--lifetimes-module", options.module});
  Console console = standard_output();
  if (is_taken(workflow)) {
    console.line(text("left {} as it is", workflow.string()));
  } else {
    std::error_code ignored;
    create_directories(workflow.parent_path(), ignored);
    replace_file(workflow, [&](std::ostream& stream) { write_workflow(stream, command); });
    console.line(
        text("wrote {}; it needs the repository variable LIFETIME_CHECK_WHEEL", workflow.string()));
  }
  console.line(text("This project has tests, so it needs no checks. Run: {}", command));
}

}  // namespace

ExitStatus init_command(const InitOptions& options) {
  if (!is_dotted_name(options.module)) {
    throw InputError(
        text("'{}' is not a module's name; write it as you would import it", options.module));
  }
  if (options.checks == InitOptions{}.checks && has_tests()) {
    set_up_deep_run(options);
    return ExitStatus::passed;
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
    throw CannotCheck(text("cannot write checks for {}: {}", options.module,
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
  console.line(text("The arguments are guesses that have worked. Read them, and then: {}",
                    shell_command(next)));
  return ExitStatus::passed;
}

}  // namespace lifetime
