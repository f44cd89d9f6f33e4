#include <csignal>

#include "harness/run/executor/process.hpp"
#include "harness/run/inquiry/runner.hpp"
#include "reports/terminal.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/display.hpp"
#include "tools/cli/emit.hpp"
#include "tools/cli/publishing.hpp"
#include "tools/cli/setup.hpp"

namespace lifetime {

ExitStatus replay_command(const ReplayOptions& options) {
  const Strings parts = split(options.case_id, '/');
  if (parts.size() != 4) {
    throw InputError(
        text("'{}' is not a case id; write TARGET/PATH/LIFECYCLE/TENSOR, as "
             "`lifetime-check list TARGET` shows them",
             options.case_id));
  }
  CheckOptions check = options.check;
  check.pairs = is_pair(parts[0]);
  check.exhaustive = true;
  Setup setup =
      set_up(options.adapters.empty() ? split(parts[0], pair_mark) : options.adapters, check);
  if (check.pairs) setup.launches = {setup.launches.at(2)};
  check_outputs({options.emit}, setup.input_files);
  protect_targets(setup.settings, {options.emit});
  setup.settings.jobs = 1;
  setup.settings.filters.clear();
  if (options.gdb) {
    if (find_program("gdb").empty()) throw CannotCheck("--gdb needs gdb on PATH; install it");
    setup.settings.debugger = true;
    // Ctrl-C is the debugger's. A handler, unlike SIG_IGN, is not inherited.
    std::signal(SIGINT, [](int) {});
  }
  // A config may have one adapter under several names.
  const auto named = std::ranges::find(setup.launches, parts[0], &Launch::spec);
  const Launch& launch = named == setup.launches.end() ? setup.launches.front() : *named;
  if (!options.emit.empty()) check_emittable(launch);
  Replay replay = replay_case(launch, setup.catalogue, setup.settings, options.case_id);
  Run& run = replay.run;
  run.strict = setup.strict;
  Console console = standard_output();
  print_replay(console, run);
  if (run.interrupted) return ExitStatus::interrupted;
  if (!options.emit.empty()) {
    emit_script(launch, replay, options.emit);
    console.line(text("wrote {}, and saw it fail", options.emit));
  }
  if (has_failure(run)) return ExitStatus::failed;
  return run.cases.front().status == Status::skipped ? ExitStatus::could_not_check
                                                     : ExitStatus::passed;
}

}  // namespace lifetime
