#include "tools/cli/dispatch.hpp"

#include <CLI/CLI.hpp>

#include "tools/cli/command_line.hpp"
#include "tools/cli/commands.hpp"

namespace lifetime {
namespace {

constexpr const char* about =
    R"(Finds leaks, wrong reference counts and uses of freed memory in native code that Python, Java or
.NET calls, and gives the line. There are three ways in:

  a test suite        pytest --lifetimes-deep
  a framework         lifetime-check run python:mylib
  a growing program   lifetime-check watch -- python train.py)";

constexpr const char* examples = R"(Examples:
  pytest --lifetimes-deep                             check an extension with the tests that it has
  lifetime-check watch -- python train.py             say why a program grows
  lifetime-check init myext                           set a project up
  lifetime-check run checks.py                        run the check_* functions of that file
  lifetime-check run torch --python env/bin/python    check the PyTorch in that environment
  lifetime-check run python:mylib --make mylib:ones   check a module that has from_dlpack
  lifetime-check run python:myext:resize --via torch --tensor 'float32[3,224,224]'
  lifetime-check run my_adapter.py --json report.json
  lifetime-check run torch --baseline baseline.toml --update-baseline
  lifetime-check run --pairs numpy torch jax
  lifetime-check explore torch --seconds 300
  lifetime-check compare old.json new.json --html changes.html
  lifetime-check replay torch/dlpack-legacy/drop/empty-null --python env/bin/python
  lifetime-check explain missed-release

Exit status: 0 no new error, 1 a new error, 2 bad usage or a bad input file, 3 could not check,
130 interrupted.)";

/// Keeps the examples' line breaks, which newer CLI11 releases would fill.
class HelpFormatter : public CLI::Formatter {
 public:
  std::string make_help(const CLI::App* app, std::string name,
                        CLI::AppFormatMode mode) const override {
    const bool has_examples = !app->get_parent() || app->get_name() == "run";
    return (app->get_parent() ? "" : text("{}\n", about)) + Formatter::make_help(app, name, mode) +
           (has_examples ? text("\n{}\n", examples) : "");
  }
};

/// Declares the commands, and remembers what the chosen one is to do.
class Commands {
 public:
  Commands(CLI::App& app, Strings typed) : app_(app), typed_(std::move(typed)) {
    add_init();
    add_run();
    add_watch();
    add_list();
    add_explain();
    add_replay();
    add_explore();
    add_merge();
    add_compare();
    add_report();
    add_bench();
    add_suite();
  }

  ExitStatus perform() const { return chosen_(); }

 private:
  template <class Options>
  std::pair<CLI::App&, Options&> add(const char* name, const char* about,
                                     ExitStatus (*command)(const Options&)) {
    const auto options = std::make_shared<Options>();
    const auto choose = [this, options, command] {
      chosen_ = [options, command] { return command(*options); };
    };
    return {*app_.add_subcommand(name, about)->callback(choose), *options};
  }

  void add_init() {
    auto [command, options] = add(
        "init", "Set up CI for a project with tests, or write checks for a module", init_command);
    command
        .add_option("MODULE", options.module,
                    "Its functions are called only where they can change nothing")
        ->required();
    command.add_option("--python", options.python, "The interpreter that has it [python3]")
        ->type_name("EXE");
    add_file_option(command, "--checks", options.checks, "The file to write [checks.py]");
  }

  void add_run() {
    auto [command, options] =
        add("run", "Check a library that shares tensors, or a file of checks", run_command);
    options.gate.typed = typed_;
    command.add_option("TARGET", options.targets,
                       "What to check; `list` names them [the config's, or reference]");
    add_target_options(command, options.check);
    add_filter_option(command, options.check);
    command.add_option("--shard", options.check.shard, "Only this share of the cases; see `merge`")
        ->type_name("I/N");
    command.add_flag("--pairs", options.check.pairs, "Also pass tensors between every two targets");
    add_deep_option(command, options.check);
    add_jobs_option(command, options.check);
    add_limit_options(command, options.check);
    add_gate_options(command, options.gate);
    add_report_options(command, options.reports);
  }

  void add_watch() {
    auto [command, options] =
        add("watch", "Run a program as it is, and say why it grows", watch_command);
    options.gate.typed = typed_;
    command.add_option("COMMAND", options.command, "The program and its arguments, after --")
        ->required();
    command.positionals_at_end();
    add_config_option(command, options.config);
    add_strict_option(command, options.strict);
    add_gate_options(command, options.gate);
    add_report_options(command, options.reports);
  }

  void add_list() {
    auto [command, options] =
        add("list", "Show the targets, tensors and lifecycles, or a target's cases", list_command);
    command.add_option("TARGET", options.targets, "Show the ids of its cases");
    add_target_options(command, options.check);
    add_filter_option(command, options.check);
  }

  void add_explain() {
    auto [command, rule] =
        add("explain", "Say what a rule means and how to mend it", explain_command);
    command.add_option("RULE", rule, "The rule's id [all of them]");
  }

  void add_replay() {
    auto [command, options] = add("replay", "Run one case step by step", replay_command);
    command.add_option("CASE", options.case_id, "TARGET/PATH/LIFECYCLE/TENSOR")->required();
    add_repeatable(command, "--adapter", options.adapters, "Your checks file, or your own adapter")
        ->type_name("FILE");
    add_file_option(command, "--emit", options.emit,
                    "Write a Python script that shows the finding");
    add_target_options(command, options.check);
    add_limit_options(command, options.check);
    add_deep_option(command, options.check);
    command.add_flag("--gdb", options.gdb, "Run it in gdb, stopping at each release")
        ->excludes("--under")
        ->excludes("--emit");
  }

  void add_explore() {
    auto [command, options] =
        add("explore", "Search generated cases, and shrink what fails", explore_command);
    command.add_option("TARGET", options.target, "What to check [the config's, or reference]");
    command.add_option("--seconds", options.seconds, "How long to search [60, without --cases]")
        ->type_name("N");
    command.add_option("--cases", options.cases, "How many cases to generate")->type_name("N");
    command.add_option("--seed", options.seed, "Chooses the sequence of cases [1]")->type_name("S");
    command.add_flag("--fail-allocations", options.fails_allocations,
                     "Make each allocation of an import or export fail in turn");
    command
        .add_option("--save", options.folder, "The folder for shrunk cases [lifetime-check-cases]")
        ->type_name("FOLDER");
    add_target_options(command, options.check);
    add_jobs_option(command, options.check);
    add_limit_options(command, options.check);
    add_file_option(command, "--baseline", options.gate.baseline, "Skip the findings in this file");
    add_report_options(command, options.reports);
  }

  void add_merge() {
    auto [command, options] = add("merge", "Judge the shards of a run together", merge_command);
    options.gate.typed = typed_;
    command.add_option("REPORT", options.files, "The JSON report of each shard")->required();
    add_config_option(command, options.config);
    add_strict_option(command, options.strict);
    add_gate_options(command, options.gate);
    add_report_options(command, options.reports);
  }

  void add_compare() {
    auto [command, options] =
        add("compare", "Show what is new, fixed and changed", compare_command);
    command.add_option("OLD", options.before, "A JSON report")->required();
    command.add_option("NEW", options.after, "A later one")->required();
    command.add_flag("--strict", options.strict, "A new warning is a regression too");
    add_page_options(command, options.reports);
  }

  void add_report() {
    auto [command, options] = add("report", "Render saved runs in other formats", report_command);
    command.add_option("RUN", options.files, "JSON reports, oldest first")->required();
    add_report_options(command, options.reports);
  }

  /// Its own program reads the options, and has the help.
  void add_bench() {
    auto [command, arguments] =
        add("bench", "Time each path's exchanges, through Google Benchmark", bench_command);
    if (!typed_.empty()) arguments.assign(typed_.begin() + 1, typed_.end());
    command.prefix_command()->set_help_flag();
  }

  void add_suite() {
    auto [command, options] = add("pytest-plugin", "", suite_command);
    command.group("")->add_option("--journal", options.journal);
    command.add_option("--python", options.python);
    command.add_option("--python-version", options.python_version);
    add_gate_options(command, options.gate);
    add_report_options(command, options.reports);
  }

  CLI::App& app_;
  Strings typed_;
  std::function<ExitStatus()> chosen_;
};

}  // namespace

ExitStatus dispatch(int argc, char** argv) {
  CLI::App app("", "lifetime-check");
  app.formatter(std::make_shared<HelpFormatter>());
  app.set_version_flag("--version", "lifetime-check " LIFETIME_CHECK_VERSION);
  app.require_subcommand(1);
  Commands commands(app, {argv + 1, argv + argc});
  if (!parse_command_line(app, argc, argv)) return ExitStatus::passed;
  return commands.perform();
}

}  // namespace lifetime
