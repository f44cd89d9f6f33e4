// The pytest plugin's way to symbols and to the baseline. It is no part of the public interface.

#include "reports/suite.hpp"

#include <nlohmann/json.hpp>

#include <iostream>

#include "harness/process/symbols.hpp"
#include "reports/baseline/baseline_file.hpp"
#include "reports/output_file.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/config.hpp"
#include "tools/cli/installation.hpp"
#include "tools/cli/locator.hpp"
#include "tools/cli/outputs.hpp"

namespace lifetime {
namespace {

CheckedTest checked_test(const nlohmann::json& given) {
  CheckedTest test{given.at("id")};
  if (!given.contains("rule")) return test;
  const Rule rule = parse_name<Rule>(given.at("rule").get<std::string>(), "rule");
  test.bytes_per_run = given.value("bytes", 0.0);
  test.finding = {.key = {suite_target, rule, Severity::error, Role::consumer, test.id},
                  .detail = state(Clause::stored, given.value("seen", "")),
                  .stacks = {{allocation_title, given.value("stack", Strings{})}},
                  .held_by = given.value("held_by", "")};
  return test;
}

/// The one that is named, the config's, or the default where that exists.
std::string baseline_file_for(const GateOptions& gate) {
  std::string file = gate.baseline.empty() ? read_config("").baseline : gate.baseline;
  if (file.empty() && (gate.update || std::filesystem::exists(default_baseline)))
    return default_baseline;
  return file;
}

}  // namespace

ExitStatus suite_command(const GateOptions& options) {
  const std::string file = baseline_file_for(options);
  const bool exists = std::filesystem::exists(file);
  if (!file.empty() && !exists && !options.update) {
    throw InputError(
        text("there is no baseline {}; check the path, or add --lifetimes-update-baseline", file));
  }
  if (options.update) check_data_outputs({file}, {});
  Baseline baseline = exists ? read_baseline(file) : Baseline{};
  std::vector<CheckedTest> tests;
  const nlohmann::json question = nlohmann::json::parse(std::cin);
  const Attendance attendance{question.at("present"), question.at("scopes")};
  for (const nlohmann::json& given : question.at("tests")) {
    CheckedTest& test = tests.emplace_back(checked_test(given));
    if (test.finding) name_stacks({&test.finding->stacks.front()}, locate_with_libdw);
  }
  nlohmann::json answer{{"parts", installed("").string()},
                        {"baseline", file},
                        {"stale", stale_tests(baseline, tests)},
                        {"lost", lost_tests(baseline, attendance)}};
  if (options.update && !tests.empty()) {
    update_baseline(baseline, tests);
    record_attendance(baseline, attendance);
    replace_file(file, [&](std::ostream& stream) { write_baseline(stream, baseline); });
  }
  for (const CheckedTest& test : tests) {
    if (!test.finding) continue;
    answer["findings"].push_back(
        {{"known", is_accepted(baseline, test)}, {"text", failure_text(*test.finding)}});
  }
  std::cout << answer.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace) << '\n';
  return ExitStatus::passed;
}

}  // namespace lifetime
