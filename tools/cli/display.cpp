#include "tools/cli/display.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <span>

#include "harness/model/escaping.hpp"

namespace lifetime {
namespace {

using namespace std::chrono_literals;

constexpr const char* erase_line = "\r\033[K";

bool is_capable_terminal(int descriptor) {
  const char* kind = std::getenv("TERM");
  return isatty(descriptor) == 1 && !(kind && std::string_view(kind) == "dumb");
}

bool wants_colour(int descriptor) {
  const char* refusal = std::getenv("NO_COLOR");
  return is_capable_terminal(descriptor) && !(refusal && *refusal != '\0');
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

Console standard_output() { return {std::cout, wants_colour(STDOUT_FILENO)}; }

Console standard_error() { return {std::cerr, wants_colour(STDERR_FILENO)}; }

void print_error(std::string_view message) {
  std::cout.flush();
  standard_error().put("error: ", Tone::error).line(message);
}

ExitStatus reporting_errors(const std::function<ExitStatus()>& command) {
  try {
    return command();
  } catch (const Interrupted&) {
    return ExitStatus::interrupted;
  } catch (const InputError& error) {
    print_error(error.what());
    return ExitStatus::bad_input;
  } catch (const std::exception& error) {
    print_error(error.what());
    return ExitStatus::could_not_check;
  }
}

void print_outcome(const Run& run, const Outcome& outcome) {
  if (tally_of(run).cases > 0 || outcome.obstacles.empty()) {
    standard_output().line(outcome.verdict,
                           outcome.status == ExitStatus::passed ? Tone::good : Tone::error);
  }
  for (const std::string& obstacle : outcome.obstacles) {
    // A traceback may follow the message.
    const Strings lines = split(obstacle, '\n');
    print_error(lines.front());
    for (const std::string& line : std::span(lines).subspan(1))
      Console(std::cerr, false).line("  " + line);
  }
}

ProgressDisplay::ProgressDisplay() : is_terminal_(is_capable_terminal(STDERR_FILENO)) {}

ProgressDisplay::~ProgressDisplay() {
  if (is_terminal_) std::cerr << erase_line;
}

void ProgressDisplay::show(std::string_view activity, std::size_t done, std::size_t total) {
  const auto now = std::chrono::steady_clock::now();
  // In a log, a target that fails to load should leave just its one message.
  if (!is_terminal_ && total == 0 && done == 0) return;
  if (activity == activity_ && now - last_shown_ < (is_terminal_ ? 100ms : 10'000ms)) return;
  activity_ = activity;
  last_shown_ = now;
  std::string line = printable(activity);
  const std::string count = total == 0 ? counted(static_cast<std::int64_t>(done), "case")
                                       : text("{} of {}", grouped(static_cast<std::int64_t>(done)),
                                              grouped(static_cast<std::int64_t>(total)));
  if (!is_terminal_) {
    std::cerr << text("{}, {}\n", line, count);
    return;
  }
  if (total > 0) {
    constexpr std::size_t cells = 24;
    const std::string filled(std::min(cells, cells * done / total), '#');
    line = text("[{:.<{}}] {}  {}", filled, cells, count, line);
  } else if (done > 0) {
    line += ", " + count;
  }
  std::cerr << erase_line + line.substr(0, terminal_width() - 1);
}

}  // namespace lifetime
