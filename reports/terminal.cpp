#include "reports/terminal.hpp"

#include "harness/judge/growth.hpp"
#include "reports/coverage.hpp"
#include "reports/pair_matrix.hpp"
#include "reports/phrases.hpp"
#include "reports/wording.hpp"

namespace lifetime {
namespace {

void print_target(Console& console, const Run& run, const TargetSummary& target) {
  const Coverage coverage = coverage_of(run, target);
  if (coverage.paths.empty() && !run.exploration) return;
  console.put(target_title(target), Tone::strong)
      .line(text(" ({}, {})", target.host, target.host_version));
  std::size_t width = 0;
  for (const PathTally& row : coverage.paths) width = std::max(width, row.path.size());
  const auto columns = [&](std::string_view path, const auto&... cells) {
    return text("  {:<{}}", path, width) + (text("{:>{}}", cells, 10) + ...);
  };
  console.line(
      columns("path", "cases", "passed", "failed", "refused", "skipped", "copied") + "   exchanges",
      Tone::faint);
  for (const auto& [path, tally] : coverage.paths) {
    console.line(columns(path, grouped(tally.cases), grouped(tally.passed), grouped(tally.failed),
                         grouped(tally.refused), grouped(tally.skipped), grouped(tally.copied)) +
                 text("{:>12}", grouped(tally.exchanges)));
  }
  console.labelled("refused", coverage.refused);
  console.labelled("copied", coverage.copied);
  console.labelled("unchecked", coverage.not_checked);
  console.labelled("n/a", coverage.not_applicable);
  console.line();
}

void print_pairs(Console& console, const Run& run) {
  const std::vector<Strings> rows = pair_matrix(run);
  if (rows.empty()) return;
  std::vector<std::size_t> widths(rows.size());
  for (const Strings& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  console.line("pairs", Tone::strong);
  for (const Strings& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) line += text("{:<{}}   ", row[i], widths[i]);
    console.line(text("  {}", trim(line)), &row == rows.data() ? Tone::faint : Tone::plain);
  }
  console.line();
}

Tone tone_of(const Complaint& complaint) {
  return complaint.severity == Severity::error ? Tone::error : Tone::warning;
}

Tone tone_of(const Finding& finding) {
  if (finding.known) return Tone::faint;
  return finding.key.severity == Severity::error ? Tone::error : Tone::warning;
}

/// What fails the run comes first, and what is known last.
void print_problems(Console& console, const Run& run, const std::vector<FindingGroup>& groups) {
  for (const Tone tone : {Tone::error, Tone::warning, Tone::faint}) {
    for (const FindingGroup& group : groups) {
      if (tone_of(*group.lead) == tone) print_finding(console, run, group);
    }
    for (const Complaint& complaint : run.complaints) {
      if (tone_of(complaint) == tone) print_complaint(console, run, complaint);
    }
  }
}

/// With the tally and the verdict, at most ten lines.
void print_coverage_briefly(Console& console, const Run& run) {
  constexpr std::size_t most_unchecked = 7;
  struct Gap {
    std::string words;
    /// Each target has its gravest first.
    std::size_t rank;
    Strings targets;
  };
  Strings checked;
  std::vector<Gap> gaps;
  bool has_more = false;
  for (const TargetSummary& target : run.targets) {
    const Coverage coverage = coverage_of(run, target);
    if (coverage.paths.empty() && !run.exploration) continue;
    checked.push_back(target_title(target));
    has_more = has_more || coverage.not_checked.size() > coverage.in_users_hands.size();
    if (run.targets.size() == 1)
      checked.back() += text(" ({}, {})", target.host, target.host_version);
    for (std::size_t rank = 0; const std::string& words : coverage.in_users_hands) {
      auto gap = std::ranges::find(gaps, words, &Gap::words);
      if (gap == gaps.end()) gap = gaps.insert(gap, {words, rank});
      gap->targets.push_back(target.name);
      ++rank;
    }
  }
  std::ranges::stable_sort(gaps, {}, &Gap::rank);
  Strings lines;
  for (const auto& [words, rank, targets] : gaps) {
    const std::string some =
        targets.size() > 3 ? counted(std::ssize(targets), "target") : join(targets, ", ");
    lines.push_back(targets.size() >= checked.size() ? words : text("{}: {}", some, words));
  }
  if (lines.size() > most_unchecked) {
    lines.resize(most_unchecked);
    lines.back() = text("and {} more, which --verbose lists", gaps.size() - most_unchecked + 1);
  } else if (has_more) {
    lines.emplace_back("parts of some cases, which --verbose lists");
  }
  if (!checked.empty()) console.labelled("checked", {join(checked, ", ")});
  console.labelled("unchecked", lines);
}

}  // namespace

void print_finding(Console& console, const Run& run, const FindingGroup& group) {
  constexpr std::size_t most_frames = 8;
  const Finding& finding = *group.lead;
  console.put(finding_label(finding), tone_of(finding)).put(" ").line(group.headline, Tone::strong);
  const Strings brief{"in", "when", "reason", "link", "tests", "also in", "replay"};
  const auto print = [&](const std::vector<LabelledLine>& lines) {
    for (const auto& [label, words] : lines) {
      if (finding.known && !contains(brief, label)) continue;
      if (label == code_label) {
        console.labelled("", {"| " + words});
      } else {
        console.labelled(label, label == "mend" ? Console::wrap(words) : Strings{words});
      }
    }
  };
  print(finding_summary(run, group));
  if (!finding.known) {
    console.labelled("steps", timeline_lines(steps_of(finding)));
    for (const Stack& stack : finding.stacks) {
      const Strings frames = telling_frames(stack);
      if (!stack.when.empty() || frames.empty()) continue;
      Strings lines{stack.title + ":"};
      for (const std::string& frame : frames) {
        if (lines.size() <= most_frames) lines.push_back("  " + frame);
      }
      console.labelled("stack", lines);
    }
    console.labelled("output", output_lines(finding));
  }
  print(finding_advice(run, finding));
  if (!finding.known && !finding.script.empty())
    console.labelled("script", split(trim(finding.script), '\n'));
  console.line();
}

void print_complaint(Console& console, const Run& run, const Complaint& complaint) {
  console.put(complaint_label(complaint), tone_of(complaint))
      .put(" ")
      .line(complaint_text(complaint), Tone::strong);
  console.labelled("cases", complaint.cases);
  if (!run.update_command.empty()) console.labelled("accept", {run.update_command});
  console.line();
}

void print_run(Console& console, const Run& run, bool is_verbose) {
  const std::vector<FindingGroup> groups = groups_of(run);
  print_problems(console, run, groups);
  print_pairs(console, run);
  if (is_verbose) {
    for (const TargetSummary& target : run.targets) print_target(console, run, target);
  } else {
    print_coverage_briefly(console, run);
  }
  for (const TargetSummary& target : run.targets) {
    for (const std::string& line :
         target.depth ? depth_lines(*target.depth, is_verbose) : Strings{})
      console.line(text("{}: {}", target.name, line));
  }
  for (const std::string& line : {advice_on_lines(run), grouping_text(run, groups.size())}) {
    if (!line.empty()) console.line(line);
  }
  if (run.exploration) console.line(exploration_text(*run.exploration));
  if (tally_of(run).cases == 0 && run.shard.count == 1) return;
  console.line(tally_text(tally_of(run), run) + text("; took {:.1f} s", run.seconds));
}

void print_comparison(Console& console, const Comparison& comparison) {
  const Run& after = comparison.after().run;
  console.line(
      text("from {} to {}", run_title(comparison.before()), run_title(comparison.after())));
  console.line();
  for (const FindingGroup& group : groups_of(after, comparison.added)) {
    console.put("new ", tone_of(*group.lead));
    print_finding(console, after, group);
  }
  for (const Complaint& complaint : after.complaints) print_complaint(console, after, complaint);
  const auto list = [&](const char* label, Tone tone, const std::vector<Finding>& findings) {
    for (const Finding& finding : findings) {
      const FindingKey& key = finding.key;
      console.put(label, tone)
          .line(text("{}[{}] {}, in {}, as {}", name_of(key.severity), name_of(key.rule),
                     key.target, key.function, name_of(key.role)));
    }
  };
  list("fixed ", Tone::good, comparison.fixed);
  list("not compared ", Tone::faint, comparison.not_compared);
  for (const auto& [subject, measure, from, to] : comparison.changes) {
    console.put("changed ", Tone::strong)
        .line(text("{}: {} from {} to {}", subject, measure, from, to));
  }
  console.line(comparison.verdict,
               comparison.status == ExitStatus::passed ? Tone::good : Tone::error);
}

void print_replay(Console& console, const Run& run) {
  for (const CaseResult& result : run.cases) {
    console.line(result.id(), Tone::strong);
    console.labelled("target", {target_title(run.targets.front())});
    console.labelled("tensor", {run.tensors.front().description});
    console.labelled("about", {run.lifecycles.front().description});
    console.labelled("steps", timeline_lines(result.timeline, true));
    if (const auto cost = result.loop ? cost_of(*result.loop) : std::nullopt) {
      const std::string words = cost_text(*cost);
      console.labelled("loop", {words.empty() ? "nothing grows" : words});
    }
    console.labelled("unchecked", lines_of(result.unchecked));
    const bool has_reason = result.status != Status::failed && result.reason;
    console.labelled("result",
                     {name_of(result.status) + (has_reason ? ": " + words_of(result.reason) : "")});
    console.line();
  }
  for (const FindingGroup& group : groups_of(run)) print_finding(console, run, group);
}

}  // namespace lifetime
