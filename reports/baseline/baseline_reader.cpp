#include <utility>

#include "reports/baseline/baseline_file.hpp"
#include "reports/baseline/toml_comments.hpp"
#include "reports/baseline/version_range.hpp"
#include "scenarios/toml_table.hpp"

namespace lifetime {
namespace {

using Comments = std::map<std::size_t, Strings>;

template <Named Enum>
Enum read_name(const TomlTable& table, const char* key) {
  const std::string name = table.required(key, table.string(key));
  return table.at(key, [&] { return parse_name<Enum>(name, key); });
}

Strings read_list(const TomlTable& table, const char* key) {
  return table.strings(key).value_or(Strings{});
}

CasePatterns read_patterns(const TomlTable& table, const char* key) {
  const Strings lines = read_list(table, key);
  return table.at(key, [&] { return CasePatterns(lines); });
}

Notes read_notes(const TomlTable& table, Comments& comments) {
  Notes notes{std::exchange(comments[table.line()], {}), table.string("reason").value_or(""),
              table.string("link").value_or(""), table.string("versions").value_or("")};
  table.at("versions", [&] { return is_in_range("", notes.versions); });
  return notes;
}

std::vector<RecordedLoss> read_losses(const TomlTable& entry) {
  std::vector<RecordedLoss> losses;
  for (const TomlTable& table : entry.tables("losses")) {
    table.allow_only({"amount", "blocks", "cases"});
    losses.push_back({table.required("amount", table.number("amount")),
                      table.number("blocks").value_or(0), read_patterns(table, "cases")});
  }
  return losses;
}

std::map<std::string, AcceptedLoss> read_tests(const TomlTable& entry) {
  std::map<std::string, AcceptedLoss> tests;
  for (const TomlTable& table : entry.tables("tests")) {
    table.allow_only({"id", "count", "bytes", "lines"});
    const auto number = [&](const char* key) {
      return table.integer(key, 0, INT64_MAX / 2).value_or(0);
    };
    tests[table.required("id", table.string("id"))] = {number("count"), number("bytes"),
                                                       number("lines")};
  }
  return tests;
}

AcceptedFinding read_finding(const TomlTable& table, Comments& comments) {
  table.allow_only({"target", "rule", "severity", "role", "function", "reason", "link", "versions",
                    "trigger", "cases", "case_count", "measured_in", "bytes_per_exchange", "losses",
                    "allocated_in", "iterations", "tests", "deep"});
  return {.key = {table.required("target", table.string("target")), read_name<Rule>(table, "rule"),
                  read_name<Severity>(table, "severity"), read_name<Role>(table, "role"),
                  table.required("function", table.string("function"))},
          .notes = read_notes(table, comments),
          .trigger = table.string("trigger").value_or(""),
          .cases = read_patterns(table, "cases"),
          .case_count = table.integer("case_count", 0, INT32_MAX).value_or(0),
          .measured_in = table.string("measured_in").value_or(""),
          .bytes_per_exchange = table.number("bytes_per_exchange").value_or(0),
          .losses = read_losses(table),
          .allocated_in = table.string("allocated_in").value_or(""),
          .iterations = table.integer("iterations", 0, INT32_MAX).value_or(0),
          .tests = read_tests(table),
          .is_deep = table.boolean("deep").value_or(false)};
}

RecordedCoverage read_coverage(const TomlTable& table, Comments& comments) {
  table.allow_only({"target", "reason", "link", "versions", "revision", "lacks", "added", "imports",
                    "exports", "meters", "only", "refused", "iterations", "blind_spots",
                    "exhaustive"});
  return {.target = table.required("target", table.string("target")),
          .notes = read_notes(table, comments),
          .revision =
              static_cast<int>(table.required("revision", table.integer("revision", 1, INT32_MAX))),
          .lacks = read_list(table, "lacks"),
          .added = read_list(table, "added"),
          .imports = read_list(table, "imports"),
          .exports = read_list(table, "exports"),
          .meters = read_list(table, "meters"),
          .iterations = table.integer("iterations", 0, INT32_MAX).value_or(0),
          .blind_spots = table.integer("blind_spots", 0, INT32_MAX).value_or(0),
          .exhaustive = table.boolean("exhaustive").value_or(false),
          .only = read_patterns(table, "only"),
          .refused = read_patterns(table, "refused")};
}

}  // namespace

Baseline read_baseline(const std::filesystem::path& file) {
  const TomlTable root = TomlTable::read(file, baseline_schema, largest_baseline);
  root.allow_only({"schema", "finding", "coverage"});
  Comments comments = comments_by_table(root.contents());
  Baseline baseline;
  std::set<std::pair<FindingKey, std::string>> seen;
  for (const TomlTable& table : root.tables("finding")) {
    const AcceptedFinding entry = read_finding(table, comments);
    if (!seen.emplace(entry.key, entry.notes.versions).second) {
      throw table.error("", "an earlier entry has the same finding and versions; remove one");
    }
    baseline.findings.push_back(entry);
  }
  for (const TomlTable& table : root.tables("coverage")) {
    baseline.coverage.push_back(read_coverage(table, comments));
  }
  for (AcceptedFinding& entry : baseline.findings) {
    constexpr int revision_with_snapshots = 6;
    entry.predates_snapshots =
        std::ranges::any_of(baseline.coverage, [&](const RecordedCoverage& record) {
          return record.target == entry.key.target && record.revision < revision_with_snapshots;
        });
  }
  for (const auto& [line, rest] : comments) {
    baseline.comments.insert(baseline.comments.end(), rest.begin(), rest.end());
  }
  return baseline;
}

}  // namespace lifetime
