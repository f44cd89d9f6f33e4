#include <sstream>

#include "reports/baseline/baseline_file.hpp"
#include "reports/markup.hpp"
#include "scenarios/toml_table.hpp"

// The layout is for review and for small diffs, which a TOML library's own would not give.

namespace lifetime {
namespace {

constexpr std::size_t line_width = 100;

void write_text(std::ostream& stream, const char* key, const std::string& words) {
  stream << key << " = " << toml_string(words) << '\n';
}

void write_list(std::ostream& stream, const char* key, Strings items, bool one_per_line = false) {
  if (items.empty()) return;
  for (std::string& item : items) item = toml_string(item);
  if (const std::string line = text("{} = [{}]", key, join(items, ", "));
      line.size() <= line_width) {
    stream << line << '\n';
    return;
  }
  Strings lines;
  for (const std::string& item : items) {
    if (lines.empty() || one_per_line || lines.back().size() + item.size() + 2 > line_width) {
      lines.emplace_back(" ");
    }
    lines.back() += text(" {},", item);
  }
  stream << key << " = [\n" << join(lines, "\n") << "\n]\n";
}

void write_number(std::ostream& stream, const char* key, std::int64_t number) {
  if (number > 0) stream << key << " = " << number << '\n';
}

void write_losses(std::ostream& stream, const std::vector<RecordedLoss>& losses) {
  if (losses.empty()) return;
  stream << "losses = [\n";
  for (const RecordedLoss& loss : losses) {
    Strings cases = loss.cases.lines();
    for (std::string& line : cases) line = toml_string(line);
    stream << text("  {{ amount = {:.4g}, {}cases = [{}] }},\n", loss.amount,
                   loss.blocks > 0 ? text("blocks = {:.3g}, ", loss.blocks) : "",
                   join(cases, ", "));
  }
  stream << "]\n";
}

void write_tests(std::ostream& stream, const std::map<std::string, AcceptedLoss>& tests) {
  if (tests.empty()) return;
  stream << "tests = [\n";
  for (const auto& [id, loss] : tests) {
    stream << "  { id = " << toml_string(id);
    for (const auto& [key, number] :
         {std::pair("count", loss.count), std::pair("bytes", loss.bytes),
          std::pair("lines", loss.lines)}) {
      if (number > 0) stream << text(", {} = {}", key, number);
    }
    stream << " },\n";
  }
  stream << "]\n";
}

void write_header(std::ostream& stream, const char* name, const Notes& notes) {
  stream << '\n';
  for (const std::string& comment : notes.comments) stream << comment << '\n';
  stream << "[[" << name << "]]\n";
}

void write_notes(std::ostream& stream, const Notes& notes, bool even_empty) {
  for (const auto& [key, words] : {std::pair("reason", notes.reason), std::pair("link", notes.link),
                                   std::pair("versions", notes.versions)}) {
    if (even_empty || !words.empty()) write_text(stream, key, words);
  }
}

void write_finding(std::ostream& stream, const AcceptedFinding& entry) {
  write_header(stream, "finding", entry.notes);
  write_text(stream, "target", entry.key.target);
  write_text(stream, "rule", name_of(entry.key.rule));
  write_text(stream, "severity", name_of(entry.key.severity));
  write_text(stream, "role", name_of(entry.key.role));
  write_text(stream, "function", entry.key.function);
  write_notes(stream, entry.notes, true);
  if (!entry.trigger.empty()) write_text(stream, "trigger", entry.trigger);
  if (entry.is_deep) stream << "deep = true\n";
  write_list(stream, "cases", entry.cases.lines(), true);
  write_number(stream, "case_count", entry.case_count);
  write_number(stream, "iterations", entry.iterations);
  if (!entry.allocated_in.empty()) write_text(stream, "allocated_in", entry.allocated_in);
  write_losses(stream, entry.losses);
  write_tests(stream, entry.tests);
  if (entry.measured_in.empty()) return;
  write_text(stream, "measured_in", entry.measured_in);
  stream << text("bytes_per_exchange = {:.4g}\n", entry.bytes_per_exchange);
}

void write_coverage(std::ostream& stream, const RecordedCoverage& record) {
  write_header(stream, "coverage", record.notes);
  write_text(stream, "target", record.target);
  write_notes(stream, record.notes, false);
  stream << "revision = " << record.revision << '\n';
  write_number(stream, "iterations", record.iterations);
  write_number(stream, "blind_spots", record.blind_spots);
  if (record.exhaustive) stream << "exhaustive = true\n";
  write_list(stream, "meters", record.meters);
  write_list(stream, "imports", record.imports);
  write_list(stream, "exports", record.exports);
  write_list(stream, "lacks", record.lacks);
  write_list(stream, "added", record.added);
  write_list(stream, "only", record.only.lines(), true);
  write_list(stream, "refused", record.refused.lines(), true);
}

}  // namespace

void write_baseline(std::ostream& file, const Baseline& baseline) {
  std::ostringstream stream;
  const Strings introduction{
      "# The findings that this project accepts for now, from `lifetime-check run "
      "--update-baseline`.",
      "# Updates keep your comments, and each entry's reason, link and versions (as in \">=2.1, "
      "<2.15\")."};
  stream << join(baseline.comments.empty() ? introduction : baseline.comments, "\n")
         << "\nschema = " << baseline_schema << '\n';
  for (const AcceptedFinding& entry : baseline.findings) write_finding(stream, entry);
  for (const RecordedCoverage& record : baseline.coverage) write_coverage(stream, record);
  const std::string contents = std::move(stream).str();
  if (contents.size() > largest_baseline) {
    throw InputError(
        text("the baseline would be larger than {}, the limit for such a file; give "
             "parts of the run a baseline each",
             byte_size(largest_baseline)));
  }
  TomlTable::parse("the new baseline", contents, baseline_schema);
  file << contents;
}

}  // namespace lifetime
