#pragma once

#include <chrono>
#include <functional>

#include "reports/console.hpp"
#include "reports/outcome.hpp"

namespace lifetime {

/// In colour on a terminal, unless NO_COLOR is set.
Console standard_output();
Console standard_error();

void print_error(std::string_view message);

/// Ctrl-C came before there was anything to report.
struct Interrupted : std::exception {};

/// Runs a command, and turns what it throws into one message and an exit status.
ExitStatus reporting_errors(const std::function<ExitStatus()>& command);

/// The verdict on standard output, and what stood in the way on standard error.
void print_outcome(const Run& run, const Outcome& outcome);

/// Progress on standard error: a bar on a terminal, and otherwise a line now and then.
class ProgressDisplay {
 public:
  ProgressDisplay();
  ~ProgressDisplay();
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;

  void show(std::string_view activity, std::size_t done, std::size_t total);

 private:
  bool is_terminal_;
  std::string activity_;
  std::chrono::steady_clock::time_point last_shown_;
};

}  // namespace lifetime
