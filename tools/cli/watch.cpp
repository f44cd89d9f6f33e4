#include <sys/wait.h>

#include <deque>
#include <filesystem>
#include <iostream>

#include "harness/judge/decide.hpp"
#include "reports/annotations.hpp"
#include "reports/phrases.hpp"
#include "reports/program_summary.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/display.hpp"
#include "tools/cli/publishing.hpp"
#include "tools/cli/watch_reader.hpp"
#include "tools/cli/watched_process.hpp"

namespace lifetime {
namespace {

using namespace std::chrono_literals;

/// That of its script or module, if it has one, by which a baseline knows it.
std::string name_of_program(const Strings& command) {
  const auto plain = [](const std::string& file) {
    return std::filesystem::path(file).filename().string();
  };
  for (std::size_t i = 1; i < command.size(); ++i) {
    if (command[i].ends_with(".py") || command[i - 1] == "-m") return plain(command[i]);
  }
  return plain(command.front());
}

/// A report must not replace the script that is watched, or a file that it is given.
Strings inputs_among(const Strings& command) {
  Strings files;
  std::error_code unknown;
  std::ranges::copy_if(command, std::back_inserter(files), [&](const std::string& word) {
    return std::filesystem::is_regular_file(word, unknown);
  });
  return files;
}

std::string obstacle_in(const Run& run) {
  if (run.cases.empty())
    return "the program, which takes no preloaded library; it may be static, or setuid";
  for (const CaseResult& process : run.cases) {
    for (const Reason& why : process.unchecked) {
      if (why.kind == Why::scan_failed || why.kind == Why::malloc_cannot_be_replaced)
        return text("{}: {}", process.test, words_of(why));
    }
  }
  return "";
}

class Watch {
 public:
  Watch(const WatchOptions& options, const Config& config)
      : options_(options),
        is_strict_(options.strict.value_or(config.check.strict.value_or(false))),
        publisher_(options.gate, options.reports, config, inputs_among(options.command)),
        program_(options.command, reader_.address()) {}

  ExitStatus follow() {
    while (!program_.status()) {
      beat();
      for (; !signals_.empty(); signals_.pop_front()) on_signal(signals_.front());
    }
    gather_snapshots();
    return report(true);
  }

 private:
  using Clock = std::chrono::steady_clock;

  struct Signal {
    int number;
    bool has_reached_program;
  };

  void beat() {
    constexpr std::uint32_t beats_between_reads = 256;
    if (const int signal = program_.wait_for_signal(2ms)) {
      signals_.push_back({signal, program_.has_got(signal)});
      is_interrupted_ =
          is_interrupted_ || (signal != SIGUSR1 && signal != SIGUSR2 && signal != SIGHUP);
    }
    reader_.control().milliseconds = (Clock::now() - start_) / 1ms;
    if (++reader_.control().beat % beats_between_reads == 0) reader_.read_on();
  }

  template <class Condition>
  void beat_while(Clock::duration most, Condition condition) {
    const Clock::time_point end = Clock::now() + most;
    for (reader_.read_on(); condition() && Clock::now() < end; reader_.read_on()) beat();
  }

  /// A process that is idle takes none, and has not changed much since its last.
  void ask_for_snapshots() {
    reader_.read_on();
    reader_.forget_snapshots();
    ++reader_.control().requests;
    beat_while(500ms, [&] { return reader_.expects_snapshots(); });
  }

  void gather_snapshots() {
    ask_for_snapshots();
    beat_while(5min, [&] { return reader_.has_running_snapshot(); });
    reader_.read_on();
  }

  void on_signal(Signal signal) {
    if (signal.number == SIGUSR1 && !signal.has_reached_program) {
      gather_snapshots();
      // Else the last report follows at once.
      if (!program_.status()) report(false);
      return;
    }
    if (!signal.has_reached_program) {
      ask_for_snapshots();
      program_.send(signal.number);
    }
    if (signal.number != SIGINT) return;
    beat_while(2s, [&] { return !program_.status() && signals_.size() == 1; });
    if (program_.status() || signals_.size() > 1) return;
    gather_snapshots();
    report(false);
  }

  Run run_so_far() {
    WatchedProgram program{options_.command};
    if (const std::optional<int> status = program_.status(); status && WIFSIGNALED(*status)) {
      program.signal = WTERMSIG(*status);
    } else if (status) {
      program.exit_status = WEXITSTATUS(*status);
    }
    TargetSummary target{.name = std::string(program_prefix) + name_of_program(options_.command),
                         .host = "native",
                         .program = program};
    if (reader_.control().failures > 0) target.blind_spots.push_back({Why::journal_out_of_reach});
    Run run =
        decide({.frame = {.tool_version = LIFETIME_CHECK_VERSION,
                          .strict = is_strict_,
                          .interrupted = is_interrupted_,
                          .seconds = std::chrono::duration<double>(Clock::now() - start_).count(),
                          .targets = {target}},
                .processes = reader_.processes(program_.id())});
    run.targets.front().error = obstacle_in(run);
    return run;
  }

  ExitStatus report(bool is_last) {
    Outcome outcome;
    const auto show = [&](const Run& run, const Strings& notes) {
      Console console = standard_error();
      print_program_summary(console, run, options_.reports.is_verbose);
      for (const std::string& note : notes) console.line(note);
      if (is_on_github() && is_last) write_annotations(std::cerr, run);
      outcome = outcome_of(run);
      console.line(outcome.verdict,
                   outcome.status == ExitStatus::passed ? Tone::good : Tone::error);
      for (const std::string& obstacle : outcome.obstacles) print_error(obstacle);
    };
    // The program must not be left alone because a report cannot be written.
    const ExitStatus failure = reporting_errors([&] {
      // A copy, since it keeps what it had to say of the baseline.
      Publisher(publisher_).publish(run_so_far(), show);
      return ExitStatus::passed;
    });
    return failure == ExitStatus::passed ? outcome.status : failure;
  }

  const WatchOptions& options_;
  bool is_strict_;
  Publisher publisher_;
  WatchReader reader_;
  Clock::time_point start_ = Clock::now();
  WatchedProcess program_;
  std::deque<Signal> signals_;
  bool is_interrupted_ = false;
};

}  // namespace

ExitStatus watch_command(const WatchOptions& options) {
  return Watch(options, read_config(options.config)).follow();
}

}  // namespace lifetime
