#include "tools/cli/publishing.hpp"

#include <iostream>

#include "harness/model/escaping.hpp"
#include "reports/annotations.hpp"
#include "reports/baseline/baseline_file.hpp"
#include "reports/html.hpp"
#include "reports/json_report.hpp"
#include "reports/junit.hpp"
#include "reports/markdown.hpp"
#include "reports/output_file.hpp"
#include "reports/sarif.hpp"
#include "reports/terminal.hpp"
#include "reports/wording.hpp"
#include "tools/cli/display.hpp"
#include "tools/cli/installation.hpp"

namespace lifetime {
namespace {

namespace fs = std::filesystem;

/// The command as it was typed, less its shard and its reports.
std::string update_command(const Strings& typed) {
  const Strings dropped{"--shard", "--json", "--junit", "--markdown", "--html", "--sarif"};
  Strings words{"lifetime-check"};
  for (std::size_t i = 0; i < typed.size(); ++i) {
    if (typed[i] == "--") {
      words.insert(words.end(), typed.begin() + static_cast<std::ptrdiff_t>(i), typed.end());
      break;
    }
    if (contains(dropped, typed[i])) {
      ++i;
    } else if (!contains(dropped, split(typed[i], '=').front()) &&
               typed[i] != "--update-baseline") {
      words.push_back(typed[i]);
    }
  }
  // A watched program's own words may come without the dashes.
  const bool is_watch = words.size() > 1 && words[1] == "watch";
  words.insert(is_watch ? words.begin() + 2 : std::ranges::find(words, "--"), "--update-baseline");
  return shell_command(words);
}

}  // namespace

Strings files_of(const ReportOptions& options) {
  return {options.json, options.junit, options.markdown, options.html, options.sarif};
}

void write_reports(const ReportOptions& options, std::span<const SavedRun> runs) {
  std::exception_ptr failure;
  const auto write = [&](const std::string& file,
                         const std::function<void(std::ostream&)>& format) {
    try {
      if (!file.empty()) replace_file(file, format);
    } catch (const InputError&) {
      if (!failure) failure = std::current_exception();
    }
  };
  std::cout.flush();
  write(options.json, [&](std::ostream& stream) { write_json(stream, runs.front().run); });
  write(options.junit, [&](std::ostream& stream) { write_junit(stream, runs); });
  write(options.sarif, [&](std::ostream& stream) { write_sarif(stream, runs); });
  write(options.markdown, [&](std::ostream& stream) { write_markdown(stream, runs); });
  write(options.html, [&](std::ostream& stream) { write_html(stream, runs, installed("html")); });
  if (failure) std::rethrow_exception(failure);
}

bool is_on_github() {
  const char* on_github = std::getenv("GITHUB_ACTIONS");
  return on_github && std::string_view(on_github) == "true";
}

void annotate(const Run& run) {
  if (is_on_github()) write_annotations(std::cout, run);
}

Publisher::Publisher(GateOptions gate, ReportOptions reports, const Config& config, Strings inputs)
    : gate_(std::move(gate)), reports_(std::move(reports)) {
  if (gate_.baseline.empty()) gate_.baseline = config.baseline;
  if (gate_.baseline.empty() && gate_.update) {
    gate_.baseline = default_baseline;
    notes_.push_back("to use it, add --baseline " + gate_.baseline);
  }
  std::error_code unknown;
  if (fs::exists(gate_.baseline, unknown) || unknown) {
    baseline_ = read_baseline(gate_.baseline);
  } else if (!gate_.baseline.empty() && !gate_.update) {
    const Strings typed =
        gate_.typed.empty() ? Strings{"run", "--baseline", gate_.baseline} : gate_.typed;
    throw InputError(text("there is no baseline {}; check the path, or write it with: {}",
                          gate_.baseline, update_command(typed)));
  }
  if (!gate_.update) inputs.push_back(gate_.baseline);
  inputs.push_back(config.file);
  check_data_outputs(outputs(), inputs);
}

Strings Publisher::outputs() const {
  Strings files = files_of(reports_);
  if (gate_.update) files.push_back(gate_.baseline);
  return files;
}

void Publisher::update_baseline_file(Run& run) {
  const auto is_unseen = [](const CaseResult& result) {
    return !result.test.empty() && contains(result.facts, Fact::inconclusive);
  };
  if (run.interrupted || (is_of_a_program(run) && program_of(run)->exit_status != 0) ||
      !outcome_of(run).obstacles.empty() || (is_suite(run) && run.cases.empty()) ||
      std::ranges::any_of(run.cases, is_unseen)) {
    notes_ = {text("{} was left as it is, because the run is incomplete", gate_.baseline)};
    return;
  }
  Baseline updated = baseline_;
  const std::vector<AcceptedFinding> removed = update_baseline(updated, run);
  replace_file(gate_.baseline, [&](std::ostream& stream) { write_baseline(stream, updated); });
  baseline_ = std::move(updated);
  notes_.insert(notes_.begin(), text("wrote {}, with {}", gate_.baseline,
                                     counted(std::ssize(baseline_.findings), "finding")));
  for (const auto& entry : removed) {
    notes_.push_back(text("removed, as it no longer occurs in {}: {}{}", entry.key.target,
                          key_text(entry.key),
                          entry.notes.reason.empty() ? "" : text(" ({})", entry.notes.reason)));
  }
}

ExitStatus Publisher::publish(Run run) {
  ExitStatus status = ExitStatus::passed;
  publish(std::move(run), [&](const Run& final, const Strings& notes) {
    Console console = standard_output();
    print_run(console, final, reports_.is_verbose);
    for (const std::string& note : notes) console.line(note);
    annotate(final);
    const Outcome outcome = outcome_of(final);
    print_outcome(final, outcome);
    status = outcome.status;
  });
  return status;
}

void Publisher::publish(Run run, const std::function<void(const Run&, const Strings&)>& show) {
  // The run is shown and saved even if the baseline cannot be.
  std::exception_ptr failure;
  try {
    if (gate_.update) update_baseline_file(run);
  } catch (const InputError&) {
    failure = std::current_exception();
    notes_.clear();
  }
  if (!gate_.baseline.empty()) {
    if (!run.exploration) run.update_command = update_command(gate_.typed);
    if (is_suite(run)) run.update_command = "pytest --lifetimes-update-baseline";
    apply_baseline(baseline_, run);
  }
  show(run, notes_);
  const SavedRun saved{"", std::move(run)};
  write_reports(reports_, {&saved, 1});
  if (failure) std::rethrow_exception(failure);
}

}  // namespace lifetime
