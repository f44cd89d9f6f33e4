#pragma once

#include <span>

#include "reports/baseline/baseline.hpp"
#include "reports/outcome.hpp"
#include "reports/saved_run.hpp"
#include "tools/cli/config.hpp"
#include "tools/cli/outputs.hpp"

namespace lifetime {

Strings files_of(const ReportOptions& options);

/// Writes every report that is asked for, and then throws for the first that failed.
void write_reports(const ReportOptions& options, std::span<const SavedRun> runs);

bool is_on_github();

/// Only on GitHub's runners.
void annotate(const Run& run);

/// What `run` and `merge` do with a finished run. It is made first, so that bad files end the
/// command before any work is done.
class Publisher {
 public:
  Publisher(GateOptions gate, ReportOptions reports, const Config& config, Strings inputs);

  /// Applies or updates the baseline, prints the run and writes its reports.
  ExitStatus publish(Run run);

  /// The same, where `show` takes the place of printing. It gets what there is to say of the
  /// baseline too.
  void publish(Run run, const std::function<void(const Run&, const Strings& notes)>& show);

  Strings outputs() const;
  const Baseline& baseline() const { return baseline_; }

 private:
  void update_baseline_file(Run& run);

  GateOptions gate_;
  ReportOptions reports_;
  Baseline baseline_;
  Strings notes_;
};

}  // namespace lifetime
