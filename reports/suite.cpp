#include "reports/suite.hpp"

#include <set>
#include <sstream>

#include "reports/baseline/losses.hpp"
#include "reports/console.hpp"
#include "reports/phrases.hpp"
#include "reports/wording.hpp"

namespace lifetime {
namespace {

bool is_stale_for(const AcceptedFinding& entry, const CheckedTest& test) {
  return entry.key.target == suite_target && entry.key.function == test.id &&
         (!test.finding || test.finding->key != entry.key);
}

}  // namespace

bool is_accepted(const Baseline& baseline, const CheckedTest& test) {
  return std::ranges::any_of(baseline.findings, [&](const AcceptedFinding& entry) {
    if (!test.finding || entry.key != test.finding->key) return false;
    const std::string place = allocator_of(*test.finding);
    return (place.empty() || entry.allocated_in.empty() || place == entry.allocated_in) &&
           !has_doubled(entry.bytes_per_exchange, test.bytes_per_run, 1);
  });
}

Strings stale_tests(const Baseline& baseline, const std::vector<CheckedTest>& tests) {
  Strings stale;
  for (const CheckedTest& test : tests) {
    const auto is_stale = [&](const auto& entry) { return is_stale_for(entry, test); };
    if (std::ranges::any_of(baseline.findings, is_stale)) stale.push_back(test.id);
  }
  return stale;
}

void update_baseline(Baseline& baseline, const std::vector<CheckedTest>& tests) {
  for (const CheckedTest& test : tests) {
    std::erase_if(baseline.findings, [&](const auto& entry) { return is_stale_for(entry, test); });
    if (!test.finding) continue;
    auto entry = std::ranges::find(baseline.findings, test.finding->key, &AcceptedFinding::key);
    if (entry == baseline.findings.end())
      entry = baseline.findings.insert(entry, {test.finding->key});
    entry->allocated_in = allocator_of(*test.finding);
    entry->trigger = "always";
    entry->measured_in = test.bytes_per_run > 0 ? "run" : "";
    entry->bytes_per_exchange = test.bytes_per_run;
  }
}

Strings lost_tests(const Baseline& baseline, const Attendance& attendance) {
  const auto record = std::ranges::find(baseline.coverage, suite_target, &RecordedCoverage::target);
  if (record == baseline.coverage.end()) return {};
  const std::set<std::string> present(attendance.present.begin(), attendance.present.end());
  Strings lost = record->added;
  std::erase_if(lost, [&](const std::string& id) {
    return present.contains(id) ||
           std::ranges::none_of(attendance.scopes,
                                [&](const std::string& scope) { return id.starts_with(scope); });
  });
  return lost;
}

void record_attendance(Baseline& baseline, const Attendance& attendance) {
  const Strings lost = lost_tests(baseline, attendance);
  auto record = std::ranges::find(baseline.coverage, suite_target, &RecordedCoverage::target);
  if (record == baseline.coverage.end())
    record = baseline.coverage.insert(record, {.target = suite_target, .revision = 1});
  std::set<std::string> tests(record->added.begin(), record->added.end());
  tests.insert(attendance.present.begin(), attendance.present.end());
  for (const std::string& id : lost) tests.erase(id);
  record->added.assign(tests.begin(), tests.end());
}

std::string failure_text(const Finding& finding) {
  std::ostringstream stream;
  Console console(stream, false);
  console.line(text("{} {}", finding_label(finding), words_of(finding.detail)));
  for (const auto& [label, words] : origin_lines(finding)) console.labelled(label, {words});
  for (const Stack& stack : finding.stacks) console.labelled("stack", stack.frames);
  console.labelled("mend", Console::wrap(info_of(finding.key.rule).mend));
  return stream.str();
}

}  // namespace lifetime
