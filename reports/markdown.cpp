#include "reports/markdown.hpp"

#include "reports/coverage.hpp"
#include "reports/markup.hpp"
#include "reports/outcome.hpp"
#include "reports/pair_matrix.hpp"
#include "reports/wording.hpp"

namespace lifetime {
namespace {

/// Takes whole blocks while there is room.
class Document {
 public:
  void add(const std::string& block) {
    constexpr std::size_t room = 60'000;
    if (contents_.size() + block.size() > room) {
      ++left_out_;
    } else {
      contents_ += block + (block.ends_with('\n') ? "\n" : "\n\n");
    }
  }

  void add_table(const Strings& header, const std::vector<Strings>& rows) {
    if (rows.empty()) return;
    std::string table = row_of(header) + row_of(Strings(header.size(), "---"));
    for (const Strings& row : rows) table += row_of(row);
    add(table);
  }

  void add_list(std::string_view label, const Strings& lines) {
    std::string list;
    for (const std::string& line : lines) list += text("- {}: {}\n", label, markdown_text(line));
    if (!lines.empty()) add(list);
  }

  void write(std::ostream& stream) const {
    stream << std::string_view(contents_).substr(0, contents_.size() - 1);
    if (left_out_ > 0)
      stream << text("\n{} did not fit; the HTML report has all.\n", counted(left_out_, "part"));
  }

 private:
  static std::string row_of(Strings cells) {
    for (std::string& cell : cells) cell = markdown_text(cell);
    return text("| {} |\n", join(cells, " | "));
  }

  std::string contents_;
  std::int64_t left_out_ = 0;
};

void add_finding(Document& document, const Run& run, const FindingGroup& group) {
  const Finding& finding = *group.lead;
  document.add(
      text("### {} `{}`: {}\n\n{}", name_of(finding.key.severity), name_of(finding.key.rule),
           markdown_text(group.headline),
           markdown_block(finding_paragraph(run, group) + "\n\n" + steps_paragraph(finding))));
}

void add_complaints(Document& document, const Run& run, Severity severity) {
  for (const Complaint& complaint : run.complaints) {
    if (complaint.severity != severity) continue;
    document.add(text("### {} `{}`\n\n{}", name_of(complaint.severity), name_of(complaint.kind),
                      markdown_block(complaint_paragraph(run, complaint))));
  }
}

void add_finding_table(Document& document, const char* title,
                       const std::vector<Finding>& findings) {
  std::vector<Strings> rows;
  rows.reserve(findings.size());
  for (const Finding& finding : findings) {
    rows.push_back({text("{} {}", name_of(finding.key.severity), key_text(finding.key)),
                    finding.key.target, finding.trigger,
                    join({finding.reason, finding.link}, finding.link.empty() ? "" : " ")});
  }
  document.add_table({title, "target", "when", "reason"}, rows);
}

void add_run(Document& document, const SavedRun& saved, bool with_file) {
  const Run& run = saved.run;
  const Outcome outcome = outcome_of(run);
  document.add(text("## lifetime-check {}{}", outcome.verdict,
                    with_file ? markdown_text(" in " + saved.file) : ""));
  document.add(tally_text(tally_of(run), run));
  if (run.exploration) document.add(exploration_text(*run.exploration));
  document.add_list("error", outcome.obstacles);
  const std::vector<FindingGroup> groups = groups_of(run);
  if (const std::string note = grouping_text(run, groups.size()); !note.empty()) document.add(note);
  for (const Severity severity : {Severity::error, Severity::warning}) {
    // Lost coverage comes first, so that no number of findings can crowd it out.
    add_complaints(document, run, severity);
    for (const FindingGroup& group : groups) {
      if (!group.lead->known && group.lead->key.severity == severity)
        add_finding(document, run, group);
    }
  }
  std::vector<Finding> known;
  std::ranges::copy_if(run.findings, std::back_inserter(known), &Finding::known);
  add_finding_table(document, "known", known);
  if (const std::vector<Strings> pairs = pair_matrix(run); !pairs.empty()) {
    document.add_table(pairs.front(), {pairs.begin() + 1, pairs.end()});
  }
  for (const TargetSummary& target : run.targets) {
    const Coverage coverage = coverage_of(run, target);
    std::vector<Strings> rows;
    rows.reserve(coverage.paths.size());
    for (const auto& [path, tally] : coverage.paths) {
      rows.push_back({path, grouped(tally.passed), grouped(tally.failed), grouped(tally.refused),
                      grouped(tally.skipped), grouped(tally.not_checked)});
    }
    document.add_table(
        {target_title(target), "passed", "failed", "refused", "skipped", "not checked in full"},
        rows);
    document.add_list("not checked", coverage.not_checked);
  }
}

}  // namespace

void write_markdown(std::ostream& stream, std::span<const SavedRun> runs) {
  Document document;
  for (const SavedRun& saved : runs) add_run(document, saved, runs.size() > 1);
  document.write(stream);
}

void write_markdown(std::ostream& stream, const Comparison& comparison) {
  Document document;
  document.add("## lifetime-check " + comparison.verdict);
  document.add(text("From {} to {}", markdown_text(run_title(comparison.before())),
                    markdown_text(run_title(comparison.after()))));
  document.add_list("error", comparison.obstacles);
  add_finding_table(document, "new", comparison.added);
  add_finding_table(document, "fixed", comparison.fixed);
  add_finding_table(document, "not compared", comparison.not_compared);
  std::vector<Strings> rows;
  rows.reserve(comparison.changes.size());
  for (const Difference& change : comparison.changes) {
    rows.push_back({change.subject, change.measure, change.before, change.after});
  }
  document.add_table({"changed", "measure", "before", "after"}, rows);
  const Run& after = comparison.after().run;
  for (const FindingGroup& group : groups_of(after, comparison.added))
    add_finding(document, after, group);
  for (const Severity severity : {Severity::error, Severity::warning})
    add_complaints(document, after, severity);
  document.write(stream);
}

}  // namespace lifetime
