#include <iostream>

#include "reports/html.hpp"
#include "reports/json_report.hpp"
#include "reports/markdown.hpp"
#include "reports/output_file.hpp"
#include "reports/terminal.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/display.hpp"
#include "tools/cli/installation.hpp"
#include "tools/cli/publishing.hpp"

namespace lifetime {

ExitStatus compare_command(const CompareOptions& options) {
  const ReportOptions& reports = options.reports;
  check_data_outputs(files_of(reports), {options.before, options.after});
  std::vector<SavedRun> runs = read_runs({options.before, options.after});
  const Comparison comparison =
      compare_runs(std::move(runs[0]), std::move(runs[1]), options.strict);
  Console console = standard_output();
  print_comparison(console, comparison);
  annotate(comparison.after().run);
  for (const std::string& obstacle : comparison.obstacles) print_error(obstacle);
  std::cout.flush();
  if (!reports.markdown.empty()) {
    replace_file(reports.markdown,
                 [&](std::ostream& stream) { write_markdown(stream, comparison); });
  }
  if (!reports.html.empty()) {
    replace_file(reports.html,
                 [&](std::ostream& stream) { write_html(stream, comparison, installed("html")); });
  }
  return comparison.status;
}

}  // namespace lifetime
