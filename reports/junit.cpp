#include "reports/junit.hpp"

#include <map>

#include "harness/model/escaping.hpp"
#include "reports/coverage.hpp"
#include "reports/markup.hpp"
#include "reports/outcome.hpp"
#include "reports/phrases.hpp"
#include "reports/wording.hpp"

namespace lifetime {
namespace {

struct Test {
  std::string name;
  /// "failure", "error", "skipped", or empty for a pass.
  std::string result;
  std::string message;
  std::string details;
};

Test test_of(const Run& run, const Complaint& complaint) {
  return {text("{}: {}", name_of(complaint.kind), complaint.subject),
          fails(run, complaint) ? "failure" : "", complaint.detail,
          complaint_paragraph(run, complaint)};
}

std::vector<Test> tests_of(const Run& run, const std::vector<FindingGroup>& groups,
                           const TargetSummary& target) {
  std::vector<Test> tests;
  for (const FindingGroup& group : groups) {
    const Finding& finding = *group.lead;
    if (finding.key.target != target.name) continue;
    const char* result = finding.known ? "skipped" : fails(run, finding) ? "failure" : "";
    tests.push_back({text("{} {}", name_of(finding.key.severity), key_text(finding.key)), result,
                     text("{} {}", finding_label(finding), group.headline),
                     text("{}\n\n{}", finding_paragraph(run, group), steps_paragraph(finding))});
  }
  for (const Complaint& complaint : run.complaints) {
    if (complaint.target == target.name) tests.push_back(test_of(run, complaint));
  }
  for (const auto& [path, tally] : coverage_of(run, target).paths) {
    tests.push_back({text("path {} is checked", path),
                     tally.passed + tally.failed > 0 ? "" : "skipped", tally_text(tally, run),
                     tally_text(tally, run)});
  }
  for (const MeterState& meter : target.meters) {
    if (!meter.on && !meter.is_inapplicable)
      tests.push_back({text("the {} meter is on", meter.name), "skipped", words_of(meter.reason)});
  }
  for (const std::string& line : lines_of(target.blind_spots))
    tests.push_back({"the meters see all", "skipped", line});
  return tests;
}

std::string attribute(const char* name, std::string_view value) {
  return text(R"( {}="{}")", name, escaped_markup(printable(value)));
}

class Writer {
 public:
  explicit Writer(std::ostream& stream) : stream_(stream) {}

  void write_suite(const std::string& name, const std::vector<Test>& tests, double seconds) {
    const auto count = [&](const char* result) {
      return std::ranges::count(tests, result, &Test::result);
    };
    const std::string suite = unique("", "lifetime-check." + name);
    stream_
        << text(
               R"(  <testsuite{} tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.3f}">)",
               attribute("name", suite), tests.size(), count("failure"), count("error"),
               count("skipped"), seconds)
        << '\n';
    for (const Test& test : tests) write_test(suite, test);
    stream_ << "  </testsuite>\n";
  }

 private:
  /// GitLab drops a test whose names it has seen.
  std::string unique(const std::string& scope, const std::string& name) {
    const int number = ++seen_[{scope, printable(name)}];
    return number == 1 ? name : text("{} ({})", name, number);
  }

  void write_test(const std::string& suite, const Test& test) {
    const std::string details = escaped_markup(printable_lines(test.details));
    stream_ << "    <testcase" << attribute("classname", suite)
            << attribute("name", unique(suite, test.name)) << " time=\"0\">\n";
    if (test.result.empty()) {
      stream_ << "      <system-out>" << details << "</system-out>\n";
    } else {
      stream_ << text("      <{0}{1}>{2}</{0}>\n", test.result, attribute("message", test.message),
                      details);
    }
    stream_ << "    </testcase>\n";
  }

  std::ostream& stream_;
  std::map<std::pair<std::string, std::string>, int> seen_;
};

}  // namespace

void write_junit(std::ostream& stream, std::span<const SavedRun> runs) {
  stream << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"lifetime-check\">\n";
  Writer writer(stream);
  for (const auto& [file, run] : runs) {
    const std::string suffix = runs.size() > 1 ? " in " + file : "";
    const std::vector<FindingGroup> groups = groups_of(run);
    for (const TargetSummary& target : run.targets) {
      writer.write_suite(target.name + suffix, tests_of(run, groups, target), 0);
    }
    const Outcome outcome = outcome_of(run);
    const bool is_complete = outcome.obstacles.empty() && !run.interrupted;
    std::vector<Test> tests{
        {"the run is complete", is_complete ? "" : "error", outcome.verdict,
         is_complete ? tally_text(tally_of(run), run) : join(outcome.obstacles, "\n")}};
    for (const Complaint& complaint : run.complaints) {
      if (!find_named(run.targets, complaint.target)) tests.push_back(test_of(run, complaint));
    }
    writer.write_suite("run" + suffix, tests, run.seconds);
  }
  stream << "</testsuites>\n";
}

}  // namespace lifetime
