// The judge of `pytest --lifetimes`. It lives beside pytest, so that it can report its death. The
// plugin asks in lines of JSON; none of this is a part of the public interface.

#include <nlohmann/json.hpp>

#include <chrono>
#include <csignal>
#include <iostream>
#include <sstream>

#include "harness/run/wire/channel.hpp"
#include "reports/annotations.hpp"
#include "reports/suite_summary.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/display.hpp"
#include "tools/cli/installation.hpp"
#include "tools/cli/locator.hpp"
#include "tools/cli/publishing.hpp"
#include "tools/cli/suite_reader.hpp"

namespace lifetime {
namespace {

using Message = nlohmann::json;

/// The one that is named, the config's, or the default where that exists.
GateOptions with_baseline(GateOptions gate, const Config& config) {
  if (gate.baseline.empty()) gate.baseline = config.baseline;
  if (gate.baseline.empty() && (gate.update || std::filesystem::exists(default_baseline)))
    gate.baseline = default_baseline;
  if (!gate.baseline.empty() && !gate.update && !std::filesystem::exists(gate.baseline)) {
    throw InputError(
        text("there is no baseline {}; check the path, or add --lifetimes-update-baseline",
             gate.baseline));
  }
  return gate;
}

std::string obstacle_in(const Run& run, const Strings& missing_modules) {
  if (!missing_modules.empty()) {
    return text("no test has imported an extension named {}; check --lifetimes-module",
                join(missing_modules, ", "));
  }
  const std::vector<MeterState>& meters = run.targets.front().meters;
  for (const MeterState& meter : meters) {
    if (meter.reason.kind == Why::missed_planted_fault)
      return text("the {} meter has missed a planted fault", meter.name);
  }
  if (!meters.empty() && std::ranges::none_of(meters, &MeterState::on)) return "every meter is off";
  for (const CaseResult& test : run.cases) {
    if (contains(test.unchecked, Reason{Why::scan_failed}))
      return "a scan of the memory has failed";
  }
  return "";
}

class SuiteJudge {
 public:
  SuiteJudge(const SuiteOptions& options, const Config& config)
      : options_(options),
        publisher_(with_baseline(options.gate, config), options.reports, config, {}),
        gate_(publisher_.baseline()),
        reader_(options.journal, locate_with_libdw, options.python) {}

  /// The tests that can be reported now, each with the text of its failure.
  Message verdicts() {
    const std::vector<TestToken> tokens = reader_.read_on();
    const Run run = decide(reader_.evidence_of(tokens));
    Message answer = Message::array();
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      answer.push_back(
          {tokens[i], options_.gate.update ? "" : failures_.text_for(run, run.cases[i], gate_)});
    }
    return answer;
  }

  /// The summary and the exit status, once the reports are written.
  Message finish(const Message& facts) {
    reader_.read_on();
    const bool is_interrupted = facts.value("interrupted", false) || reader_.is_interrupted();
    if (!is_interrupted) reader_.note_silent_deaths();
    Run run = decide(reader_.whole_evidence());
    run.interrupted = is_interrupted;
    run.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
    TargetSummary& target = run.targets.front();
    target.host_version = options_.python_version;
    target.scopes = facts.value("scopes", Strings{});
    target.error = facts.value("obstacle", "");
    if (target.error.empty()) target.error = obstacle_in(run, facts.value("missing", Strings{}));
    if (facts.value("died", false)) failures_ = {};

    std::ostringstream summary;
    Console console(summary, false);
    Outcome outcome;
    try {
      publisher_.publish(std::move(run), [&](const Run& final, const Strings& notes) {
        // An update has changed the baseline.
        gate_ = SuiteGate(publisher_.baseline());
        print_suite_summary(console, final, gate_, failures_, options_.reports.is_verbose);
        for (const std::string& note : notes) console.line(note);
        if (is_on_github()) write_annotations(summary, final);
        outcome = outcome_of(final);
      });
    } catch (const InputError& error) {
      outcome = {ExitStatus::could_not_check, "", {error.what()}};
    }
    for (const std::string& obstacle : outcome.obstacles) console.line("error: " + obstacle);
    return {{"summary", summary.str()}, {"status", static_cast<int>(outcome.status)}};
  }

 private:
  const SuiteOptions& options_;
  Publisher publisher_;
  SuiteGate gate_;
  SuiteReader reader_;
  FailureTexts failures_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// A test must not meet a child that it has not started, nor Ctrl-C end the report.
bool go_to_background() {
  const pid_t child = fork();
  if (child < 0) throw CannotCheck("cannot start a process");
  if (child > 0) return false;
  setsid();
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) std::signal(signal, SIG_IGN);
  return true;
}

}  // namespace

ExitStatus suite_command(const SuiteOptions& options) {
  if (options.journal < 0) {
    std::cout << installed("liblifetime_check_snapshot.so").string() << '\n';
    return ExitStatus::passed;
  }
  SuiteJudge judge(options, read_config(""));
  if (!go_to_background()) return ExitStatus::passed;
  // The plugin has waited for this pipe, to show a refusal.
  dup2(STDOUT_FILENO, STDERR_FILENO);
  Channel plugin{Descriptor(STDIN_FILENO)};
  const Descriptor until_exit(dup(STDIN_FILENO));
  while (const std::optional<std::string> line = plugin.receive(true)) {
    const Message question = Message::parse(*line);
    const Message answer = question.empty() ? judge.verdicts() : judge.finish(question);
    plugin.send(answer.dump(-1, ' ', true, Message::error_handler_t::replace));
    if (!question.empty()) return ExitStatus::passed;
  }
  const std::string summary = judge.finish({{"died", true}}).at("summary");
  std::cout << "\npytest has ended early; this is what lifetime-check saw until then\n"
            << summary << std::flush;
  return ExitStatus::passed;
}

}  // namespace lifetime
