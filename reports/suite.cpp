#include "reports/suite.hpp"

#include <sstream>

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
    return test.finding && entry.key == test.finding->key &&
           (entry.bytes_per_exchange <= 0 || test.bytes_per_run < 2 * entry.bytes_per_exchange);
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
    entry->trigger = "always";
    entry->measured_in = test.bytes_per_run > 0 ? "run" : "";
    entry->bytes_per_exchange = test.bytes_per_run;
  }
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
