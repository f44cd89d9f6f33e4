#include "reports/json_report.hpp"
#include "reports/terminal.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/display.hpp"
#include "tools/cli/publishing.hpp"

namespace lifetime {

ExitStatus report_command(const RenderOptions& options) {
  if (options.files.size() > 1 && !options.reports.json.empty()) {
    throw InputError("a JSON report holds one run; name one, or join shards with `merge`");
  }
  check_data_outputs(files_of(options.reports), options.files);
  const std::vector<SavedRun> runs = read_runs(options.files);
  Console console = standard_output();
  for (const auto& [file, run] : runs) {
    if (runs.size() > 1) console.line(text("== {}", file), Tone::strong);
    print_run(console, run, options.reports.is_verbose);
    annotate(run);
    print_outcome(run, outcome_of(run));
  }
  write_reports(options.reports, runs);
  return ExitStatus::passed;
}

}  // namespace lifetime
