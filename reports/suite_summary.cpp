#include "reports/suite_summary.hpp"

#include <sstream>

#include "reports/phrases.hpp"
#include "reports/terminal.hpp"
#include "reports/wording.hpp"

namespace lifetime {
namespace {

std::string tally_of_tests(const Run& run, const SuiteGate& gate) {
  std::int64_t clean = 0;
  std::int64_t failing = 0;
  std::int64_t known = 0;
  for (const CaseResult& test : run.cases) {
    const auto is_new = [&](const Violation& violation) {
      return violation.severity == Severity::error && !gate.accepts(test, violation);
    };
    if (test.status == Status::passed) ++clean;
    if (test.status == Status::failed)
      ++(std::ranges::any_of(test.violations, is_new) ? failing : known);
  }
  const std::int64_t checked = clean + failing + known;
  return text("{} checked: {} clean, {} failing, {} known; {} not checked", checked, clean, failing,
              known, std::ssize(run.cases) - checked);
}

void print_what_is_left_out(Console& console, const Run& run, bool is_verbose) {
  const TargetSummary& target = run.targets.front();
  std::map<std::string, Strings> meters_by_reason;
  for (const MeterState& meter : target.meters) {
    if (!meter.on) meters_by_reason[words_of(meter.reason)].push_back(meter.name);
  }
  for (const auto& [reason, meters] : meters_by_reason)
    console.line(text("not checked: {}: {}", join(meters, ", "), reason));
  for (const std::string& line : lines_of(target.blind_spots)) console.line("not checked: " + line);
  std::map<std::string, Strings> tests_by_reason;
  for (const CaseResult& test : run.cases) {
    if (test.status == Status::skipped) tests_by_reason[words_of(test.reason)].push_back(test.test);
    for (const std::string& why : lines_of(test.unchecked))
      tests_by_reason[why].push_back(test.test);
  }
  for (const auto& [reason, tests] : tests_by_reason)
    console.line(text("not checked: {}: {}", reason, some_of(tests, is_verbose)));
}

}  // namespace

std::string FailureTexts::text_for(const Run& run, const CaseResult& test, const SuiteGate& gate) {
  std::ostringstream stream;
  Console console(stream, false);
  for (const Violation& violation : test.violations) {
    const FindingKey key = key_of(test, violation);
    if (violation.severity != Severity::error || gate.accepts(test, violation) ||
        !said_.emplace(key, test.test).second)
      continue;
    const Finding finding{
        .key = key,
        .trigger = !violation.when.empty()
                       ? violation.when
                       : std::ranges::find(run.findings, key, &Finding::key)->trigger,
        .example = test.test,
        .detail = violation.detail,
        .stacks = violation.stacks,
        .is_deep = violation.is_deep,
        .script = violation.script};
    const FindingGroup group = group_of_one(run, finding);
    if (const auto [first, is_new] = first_tests_.try_emplace(key, test.test); is_new) {
      print_finding(console, run, group);
    } else {
      console.line(text("{} {}", finding_label(finding), group.headline));
      console.labelled("seen", {words_of(finding.detail)});
      console.labelled("see", {first->second});
    }
  }
  return std::string(trim(stream.str()));
}

void print_suite_summary(Console& console, const Run& run, const SuiteGate& gate,
                         const FailureTexts& failures, bool is_verbose) {
  for (const FindingGroup& group : groups_of(run)) {
    const Finding& finding = *group.lead;
    if (!finding.known && !failures.has_given_in_full(finding.key)) {
      print_finding(console, run, group);
    } else if (!finding.known || is_verbose) {
      console.line(text("{} {}", finding_label(finding), group.headline));
      Strings tests = finding.cases;
      for (const Finding* other : group.others)
        tests.insert(tests.end(), other->cases.begin(), other->cases.end());
      console.labelled("tests", {some_of(tests, is_verbose)});
    }
  }
  for (const Complaint& complaint : run.complaints) print_complaint(console, run, complaint);
  if (const std::string advice = advice_on_lines(run); !advice.empty()) console.line(advice);
  if (!run.findings.empty())
    console.line(text("{}: {}", grouping_text(run, groups_of(run).size()), findings_text(run)));
  console.line(tally_of_tests(run, gate));
  const auto native = std::ranges::count_if(
      run.cases, [](const CaseResult& test) { return contains(test.facts, Fact::accepted); });
  if (const Strings& modules = run.targets.front().modules; native > 0) {
    console.line(text("{} called {}", counted(native, "test"),
                      modules.empty() ? "native code" : some_of(modules, is_verbose)));
  }
  if (const std::optional<Depth>& depth = run.targets.front().depth) {
    for (const std::string& line : depth_lines(*depth, is_verbose)) console.line(line);
  } else {
    console.line(
        "this covers lost memory, miscounted references and misused frees in the calls that the "
        "tests make, but not memory that is still held");
  }
  print_what_is_left_out(console, run, is_verbose);
}

}  // namespace lifetime
