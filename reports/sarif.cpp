#include "reports/sarif.hpp"

#include <nlohmann/json.hpp>

#include <cctype>

#include "reports/coverage.hpp"
#include "reports/markup.hpp"
#include "reports/outcome.hpp"
#include "reports/source_place.hpp"
#include "reports/wording.hpp"

namespace lifetime {
namespace {

using Sarif = nlohmann::json;

/// A viewer takes braces for placeholders, and "[words](place)" for a link.
Sarif message(std::string_view raw) {
  std::string words;
  for (const char letter : printable_lines(raw)) {
    if (letter == '(' && words.ends_with(']')) words += ' ';
    words.append(letter == '{' || letter == '}' ? 2 : 1, letter);
  }
  return {{"text", words}};
}

Sarif rules_data() {
  Sarif rules;
  for (const RuleInfo& rule : all_rules()) {
    rules.push_back({{"id", rule.id},
                     {"shortDescription", message(text("A function {}", rule.headline))},
                     {"fullDescription", message(rule.broken_when)},
                     {"help", message(rule.mend)}});
  }
  for (const std::string& kind : names_of(ComplaintKind{})) {
    rules.push_back({{"id", kind},
                     {"shortDescription", message("The run differs from the baseline: " + kind)}});
  }
  return rules;
}

/// Code scanning refuses a result without a file, so the target's name stands in for one.
Sarif location_data(const std::optional<SourcePlace>& known, const std::string& target) {
  const SourcePlace place = known.value_or(SourcePlace{target});
  const std::string path = percent_encoded(place.file, [](unsigned char byte) {
    return std::isalnum(byte) == 0 && !contains(std::string_view("/-._~"), byte);
  });
  return {{"physicalLocation",
           {{"artifactLocation", {{"uri", (place.is_in_checkout() ? "" : "file://") + path}}},
            {"region", {{"startLine", place.line}}}}}};
}

const char* level_for(bool is_error) { return is_error ? "error" : "warning"; }

Sarif result_data(const std::string& rule, const char* level, const std::string& words,
                  Sarif location, const Strings& key) {
  // Code scanning reads only the second name. A hash of the line would join all findings on it.
  const std::string hash = text("{:016x}", stable_hash(join(key, "\n")));
  return {{"ruleId", rule},
          {"level", level},
          {"message", message(words)},
          {"locations", Sarif::array({std::move(location)})},
          {"partialFingerprints",
           {{"lifetimeCheckKey/v1", hash}, {"primaryLocationLineHash", hash + ":1"}}}};
}

Sarif result_of(const Run& run, const Finding& finding) {
  const FindingKey& key = finding.key;
  const FindingGroup alone = group_of_one(run, finding);
  // Code scanning ignores suppressions, and a note fails no check.
  Sarif result = result_data(
      name_of(key.rule), finding.known ? "note" : level_for(fails(run, finding)),
      text("{}\n{}", alone.headline, finding_paragraph(run, alone)),
      location_data(faulty_place_of(run, finding), key.target),
      {key.target, name_of(key.rule), name_of(key.severity), name_of(key.role), key.function});
  result["locations"][0]["logicalLocations"][0] = {{"name", key.function}, {"kind", "function"}};
  result["suppressions"] = Sarif::array();
  if (finding.known)
    result["suppressions"][0] = {{"kind", "external"}, {"justification", finding.reason}};
  return result;
}

Sarif results_of(const Run& run) {
  Sarif results = Sarif::array();
  const bool has_baseline =
      !run.update_command.empty() || std::ranges::any_of(run.findings, &Finding::known);
  for (const Finding& finding : run.findings) {
    results.push_back(result_of(run, finding));
    if (has_baseline) results.back()["baselineState"] = finding.known ? "unchanged" : "new";
  }
  for (const Complaint& complaint : run.complaints) {
    const std::string& kind = name_of(complaint.kind);
    results.push_back(result_data(
        kind, level_for(fails(run, complaint)), complaint_paragraph(run, complaint),
        location_data({}, complaint.target), {complaint.target, kind, complaint.subject}));
    results.back()["suppressions"] = Sarif::array();
    if (has_baseline) results.back()["baselineState"] = "new";
  }
  return results;
}

Sarif invocation_of(const Run& run) {
  const Outcome outcome = outcome_of(run);
  Sarif notes = Sarif::array();
  for (const std::string& obstacle : outcome.obstacles)
    notes.push_back({{"level", "error"}, {"message", message(obstacle)}});
  for (const TargetSummary& target : run.targets) {
    for (const std::string& line : coverage_of(run, target).not_checked)
      notes.push_back({{"level", "note"},
                       {"message", message(text("not checked in {}: {}", target.name, line))}});
  }
  return {{"executionSuccessful", outcome.obstacles.empty() && !run.interrupted},
          {"exitCode", static_cast<int>(outcome.status)},
          {"exitCodeDescription", outcome.verdict},
          {"toolExecutionNotifications", notes}};
}

}  // namespace

void write_sarif(std::ostream& stream, std::span<const SavedRun> runs) {
  Sarif log{{"version", "2.1.0"}};
  for (const auto& [file, run] : runs) {
    const Sarif driver{
        {"name", "lifetime-check"}, {"version", run.tool_version}, {"rules", rules_data()}};
    log["runs"].push_back({{"tool", {{"driver", driver}}},
                           {"invocations", Sarif::array({invocation_of(run)})},
                           {"results", results_of(run)}});
    // Code scanning refuses two runs of one category. A single run gets that of its upload.
    if (runs.size() > 1)
      log["runs"].back()["automationDetails"]["id"] =
          text("lifetime-check/{}/", log["runs"].size());
  }
  stream << log.dump(2, ' ', false, Sarif::error_handler_t::replace) << '\n';
}

}  // namespace lifetime
