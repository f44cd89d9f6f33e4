#include "tools/cli/command_line.hpp"

#include "harness/model/errors.hpp"

namespace lifetime {
namespace {

/// One line for a word that no command or option matches, with the nearest that does.
std::string complaint_about(const CLI::App& app, const CLI::ParseError& error) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  const CLI::App& command = chosen.empty() ? app : *chosen.front();
  const Strings extras = app.remaining(true);
  const bool is_whole_program = &command == &app && app.get_require_subcommand_min() > 0;
  const std::string help = is_whole_program ? "" : command.get_name() + " ";
  if (extras.empty()) return text("{}; see `lifetime-check {}--help`", error.what(), help);
  const std::string word = split(extras.front(), '=').front();
  Strings known;
  if (word.starts_with('-')) {
    for (const CLI::Option* option : command.get_options()) {
      for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
    }
    return text("unknown option '{}'; {}", word, suggestion(word, known));
  }
  if (!is_whole_program)
    return text("unexpected argument '{}'; see `lifetime-check {}--help`", word, help);
  for (const CLI::App* other : app.get_subcommands({})) known.push_back(other->get_name());
  return text("unknown command '{}'; {}", word, suggestion(word, known));
}

}  // namespace

CLI::Option* add_repeatable(CLI::App& command, const std::string& name, Strings& values,
                            const std::string& about) {
  return command.add_option(name, values, about)->allow_extra_args(false);
}

void add_file_option(CLI::App& command, const std::string& name, std::string& file,
                     const std::string& about) {
  const auto objection = [](const std::string& given) {
    return std::string(given.empty() ? "the file's name is empty" : "");
  };
  command.add_option(name, file, about)->type_name("FILE")->check(objection);
}

void add_config_option(CLI::App& command, std::string& file) {
  add_file_option(command, "--config", file, "Settings and targets [lifetime-check.toml]");
}

void add_strict_option(CLI::App& command, std::optional<bool>& strict) {
  command.add_flag_function(
      "--strict,!--no-strict", [&strict](std::int64_t count) { strict = count > 0; },
      "Fail on warnings and stale baseline entries too");
}

void add_target_options(CLI::App& command, CheckOptions& options) {
  add_config_option(command, options.config);
  TargetOptions& target = options.target;
  command.add_option("--python", target.python, "The interpreter that has the target [python3]")
      ->type_name("EXE");
  command
      .add_option("--lib", target.lib, "The native library or its folder, or the folder of jars")
      ->type_name("PATH");
  command.add_option("--via", target.via, "Hand a function a tensor of this module")
      ->type_name("MODULE");
  command.add_option("--make", target.make, "A function that returns a new array to export")
      ->type_name("MODULE:FUNCTION");
  add_repeatable(command, "--tensor", target.tensors,
                 "Use only this tensor, as in 'float32[3,224,224]'")
      ->type_name("TENSOR");
  command.add_flag_function(
      "--threads,!--no-threads", [&target](std::int64_t count) { target.threads = count > 0; },
      "Also call a check or a python: target from several threads at once");
  add_repeatable(command, "--lifecycle", options.lifecycle_files,
                 "Also run the lifecycle in this file")
      ->type_name("FILE");
}

void add_filter_option(CLI::App& command, CheckOptions& options) {
  add_repeatable(command, "--filter", options.filters, "Only the cases whose id matches")
      ->type_name("GLOB");
  command.add_flag_function(
      "--exhaustive,!--no-exhaustive",
      [&options](std::int64_t count) { options.exhaustive = count > 0; },
      "Cross every lifecycle with every tensor");
}

void add_deep_option(CLI::App& command, CheckOptions& options) {
  command.add_flag_function(
      "--deep,!--no-deep", [&options](std::int64_t count) { options.deep = count > 0; },
      "Also try the native calls with failures and other arguments");
}

void add_jobs_option(CLI::App& command, CheckOptions& options) {
  command
      .add_option("--jobs", options.jobs,
                  "Workers at once [what the cores and memory allow, 8 at most]")
      ->type_name("N");
}

void add_limit_options(CLI::App& command, CheckOptions& options) {
  command.add_option("--iterations", options.iterations, "The length of a full loop [10000]")
      ->type_name("N");
  command.add_option("--timeout", options.timeout, "The limit for one step [10]")
      ->type_name("SECONDS");
  command
      .add_option("--max-memory", options.max_memory, "The limit on a worker's resident size [2G]")
      ->type_name("SIZE");
  command.add_option("--under", options.under, "Run the workers under asan, tsan or valgrind")
      ->type_name("TOOL");
  add_strict_option(command, options.strict);
}

void add_page_options(CLI::App& command, ReportOptions& options) {
  add_file_option(command, "--markdown", options.markdown, "Write a summary for a pull request");
  add_file_option(command, "--html", options.html, "Write a page that needs no other file");
}

void add_report_options(CLI::App& command, ReportOptions& options) {
  add_file_option(command, "--json", options.json, "Write the whole run as JSON");
  add_file_option(command, "--junit", options.junit, "Write JUnit XML");
  add_file_option(command, "--sarif", options.sarif, "Write SARIF, for code scanning");
  command.add_flag("--verbose", options.is_verbose,
                   "Also show each path, and all that was not checked");
  add_page_options(command, options);
}

void add_gate_options(CLI::App& command, GateOptions& options) {
  add_file_option(command, "--baseline", options.baseline, "Accept the findings in this file");
  command.add_flag("--update-baseline", options.update, "Make the baseline accept this run");
}

bool parse_command_line(CLI::App& app, int argc, char** argv) {
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    throw InputError(complaint_about(app, error));
  }
  return true;
}

}  // namespace lifetime
