#include "reports/wording.hpp"

#include "harness/model/abilities.hpp"
#include "harness/model/escaping.hpp"
#include "harness/model/tensor.hpp"
#include "reports/explanation.hpp"
#include "reports/mends.hpp"
#include "reports/phrases.hpp"

namespace lifetime {
namespace {

std::string signed_size(std::int64_t bytes) {
  return (bytes < 0 ? "" : "+") + byte_size(static_cast<double>(bytes));
}

/// The example case in a reader's words: its tensor and its path.
std::string example_text(const Run& run, const Finding& finding) {
  const Strings parts = split(finding.example, '/');
  const TargetSummary* target = find_named(run.targets, finding.key.target);
  const Scenario* tensor = find_named(run.tensors, parts.back());
  if (parts.size() != 4 || !target || !tensor) return finding.example;
  if (is_in_a_check(finding)) return tensor->description;
  const auto path = std::ranges::find(target->paths, parts[1], &PathSummary::id);
  return text("{}; {}", tensor->description, path == target->paths.end() ? parts[1] : path->label);
}

std::string confirmation_text(const Finding& finding) {
  switch (finding.confirmation) {
    case Confirmation::bounded: return "it keeps only a bounded number, however long it runs";
    case Confirmation::not_repeated: return "unstable: it did not repeat alone in a fresh process";
    case Confirmation::not_tried:
      return finding.key.rule == Rule::unclear_ownership ? ""
                                                         : "it was not run again to confirm it";
    case Confirmation::repeated: break;
  }
  return "";
}

/// A check is called, and exchanges nothing.
std::string seen_text(const Finding& finding) {
  std::string words = words_of(finding.detail);
  if (!is_in_a_check(finding)) return words;
  for (const auto& [general, own] : {std::pair(" exchange", " call"),
                                     {"the worker", "the process"},
                                     {" tensors unreleased", " arguments alive"}}) {
    if (const std::size_t place = words.find(general); place != std::string::npos)
      words.replace(place, std::string_view(general).size(), own);
  }
  return words;
}

std::string role_text(const Run& run, const Finding& finding) {
  const std::string function = function_text(run, finding);
  return is_in_a_check(finding) ? function : text("{}, as {}", function, name_of(finding.key.role));
}

void add_others(std::vector<LabelledLine>& lines, const Run& run, const FindingGroup& group) {
  constexpr std::size_t most = 8;
  for (const Finding* other : std::span(group.others).first(std::min(most, group.others.size()))) {
    lines.push_back({"also in", text("{} ({}, such as {})", role_text(run, *other),
                                     counted(std::ssize(other->cases), "case"), other->example)});
  }
  if (group.others.size() > most)
    lines.push_back({"also in", text("{} more, which --json lists", group.others.size() - most)});
}

std::string tests_text(const Strings& tests) {
  const std::int64_t more = std::ssize(tests) - 1;
  return tests.front() + (more > 0 ? text(", and {} more", grouped(more)) : "");
}

std::string rate_text(double per_second, const std::string& unit) {
  return (unit == "bytes" ? byte_size(per_second) : text("{:.3g}", per_second)) + " per second";
}

std::vector<LabelledLine> summary_of_tests(const Run& run, const FindingGroup& group) {
  const Finding& finding = *group.lead;
  std::vector<LabelledLine> lines{{"seen", words_of(finding.detail)}};
  const bool is_watched = is_of_a_program(finding.key);
  if (finding.per_second > 0 && finding.curve)
    lines.push_back({"rate", rate_text(finding.per_second, finding.curve->unit)});
  if (finding.trigger != call_trigger && !is_watched) {
    const char* by_whom = finding.is_deep ? " (tried by the deep run)" : "";
    lines.push_back({"when", finding.trigger + by_whom});
  }
  std::ranges::move(place_lines(run, finding), std::back_inserter(lines));
  if (!finding.cases.empty())
    lines.push_back({is_watched ? "in" : "tests", tests_text(finding.cases)});
  for (const Finding* other : group.others)
    lines.push_back({"also in", text("{} ({})", other->key.function, tests_text(other->cases))});
  if (!finding.reason.empty()) lines.push_back({"reason", finding.reason});
  if (!finding.link.empty()) lines.push_back({"link", finding.link});
  return lines;
}

/// "capsule renamed, deleter calls 0"
std::string moment_text(const Moment& moment) {
  Strings parts = lines_of(moment.notes);
  if (moment.lent > 0) {
    parts.push_back(text("deleter calls {}{}", moment.releases,
                         moment.lent > 1 ? text(" for {} tensors", moment.lent) : ""));
  }
  return join(parts, ", ");
}

}  // namespace

std::string target_title(const TargetSummary& target) {
  return text("{}{}{}{}", target.name, target.version.empty() ? "" : " ", target.version,
              target.under ? text(" under {}", title_of(*target.under)) : "");
}

std::string finding_label(const Finding& finding) {
  return text("{}[{}]", finding.known ? "known" : name_of(finding.key.severity),
              name_of(finding.key.rule));
}

std::string key_text(const FindingKey& key) {
  if (!is_of_cases(key)) return text("{} in {}", name_of(key.rule), key.function);
  return text("{} in {}, as {}", name_of(key.rule), key.function, name_of(key.role));
}

std::string complaint_label(const Complaint& complaint) {
  return text("{}[{}]", name_of(complaint.severity), name_of(complaint.kind));
}

std::string complaint_text(const Complaint& complaint) {
  return text("{}, {}: {}", complaint.target, complaint.subject, complaint.detail);
}

std::string replay_command(const Run& run, const Finding& finding) {
  if (is_of_a_program(run))
    return "lifetime-check watch -- " + shell_command(program_of(run)->command);
  if (is_of_tests(finding)) {
    // pytest gives no file to a test outside its root, as with --pyargs.
    if (finding.example.starts_with("::")) {
      const std::string name = split(split(finding.example, '[').front(), ':').back();
      return shell_command(
          {"pytest", "-k", name, finding.is_deep ? "--lifetimes-deep" : "--lifetimes"});
    }
    if (finding.is_deep) return shell_command({"pytest", finding.example, "--lifetimes-deep"});
    // What is held shows only through many tests.
    const bool is_held =
        finding.key.severity == Severity::warning && finding.trigger == call_trigger;
    return shell_command(is_held ? Strings{"pytest", "--lifetimes"}
                                 : Strings{"pytest", finding.example, "--lifetimes"});
  }
  Strings words{"lifetime-check", "replay", finding.example};
  if (const TargetSummary* target = find_named(run.targets, finding.key.target)) {
    words.insert(words.end(), target->replay_arguments.begin(), target->replay_arguments.end());
  }
  if (finding.is_deep) words.emplace_back("--deep");
  const Strings parts = split(finding.example, '/');
  const Scenario* lifecycle = parts.size() == 4 ? find_named(run.lifecycles, parts[2]) : nullptr;
  if (lifecycle && !lifecycle->file.empty())
    words.insert(words.end(), {"--lifecycle", lifecycle->file});
  return shell_command(words);
}

std::string cost_text(const Cost& cost, std::string_view unit) {
  Strings parts;
  if (std::abs(cost.bytes_per_exchange) >= 0.05) {
    const std::string blocks = text("{:.3g}", cost.blocks_per_exchange);
    parts.push_back(text("{} block{}, {} per {}", blocks, blocks == "1" ? "" : "s",
                         byte_size(cost.bytes_per_exchange), unit));
  }
  // The meter may be off.
  if (cost.resident_growth != 0 || cost.virtual_growth != 0) {
    parts.push_back(
        text("RSS {} in {}", signed_size(cost.resident_growth), counted(cost.iterations, unit)));
    if (cost.virtual_growth > 2 * cost.resident_growth + large_blob)
      parts.back() += text(" (virtual size {})", signed_size(cost.virtual_growth));
  }
  if (cost.counter_per_exchange > 0)
    parts.push_back(text("the library's counter +{:.3g} per {}", cost.counter_per_exchange, unit));
  return join(parts, "; ");
}

Strings timeline_lines(const std::vector<Moment>& timeline, bool with_holders) {
  std::size_t width = 0;
  for (const Moment& moment : timeline) width = std::max(width, moment.step.size());
  Strings lines;
  for (const Moment& moment : timeline) {
    Strings parts{moment_text(moment)};
    if (with_holders) {
      parts.push_back("holders: " + (moment.holders.empty() ? "none" : join(moment.holders, " ")));
    }
    std::erase(parts, "");
    lines.emplace_back(trim(text("{:<{}}   {}", moment.step, width, join(parts, "; "))));
  }
  return lines;
}

std::vector<Moment> steps_of(const Finding& finding) {
  if (!is_in_a_check(finding)) return finding.timeline;
  const Rule rule = finding.key.rule;
  const ClauseInfo* clause = clause_of(finding.detail);
  if (is_growth(rule) || (clause && clause->clause >= Clause::blocks_lost)) return {};
  std::vector<Moment> steps = finding.timeline;
  for (Moment& moment : steps) {
    if (const std::size_t end = moment.step.find(" = import"); end != std::string::npos) {
      const std::string name = moment.step.substr(0, end);
      moment.step = name == "arguments" ? "make the arguments" : name + " = arguments";
    }
  }
  return steps;
}

std::vector<LabelledLine> finding_summary(const Run& run, const FindingGroup& group) {
  const Finding& finding = *group.lead;
  if (!is_of_cases(finding.key)) return summary_of_tests(run, group);
  const std::string passing =
      finding.passing > 0
          ? text("; {} pass{}", counted(finding.passing, "other"), finding.passing == 1 ? "es" : "")
          : "";
  std::vector<LabelledLine> lines{
      {"in", role_text(run, finding)},
      {"when",
       text("{} ({}{})", finding.trigger, counted(std::ssize(finding.cases), "case"), passing)},
      {"smallest", example_text(run, finding)},
      {"seen", seen_text(finding)}};
  // The headline has the check, which has only one role.
  if (is_in_a_check(finding)) lines.erase(lines.begin());
  std::ranges::move(place_lines(run, finding), std::back_inserter(lines));
  if (!finding.reason.empty()) lines.push_back({"reason", finding.reason});
  if (!finding.link.empty()) lines.push_back({"link", finding.link});
  if (const std::string note = confirmation_text(finding); !note.empty()) {
    lines.push_back({"note", note});
  }
  for (const Cost& cost : finding.costs) {
    const bool is_example = cost.case_id == finding.example;
    const std::string words = cost_text(cost, is_in_a_check(finding) ? "call" : "exchange");
    if (!words.empty())
      lines.push_back({"cost", words + (is_example ? "" : ", for " + cost.case_id)});
  }
  add_others(lines, run, group);
  return lines;
}

std::vector<LabelledLine> finding_advice(const Run& run, const Finding& finding) {
  const Explanation explanation = explanation_of(finding);
  const std::string_view fitted = fitted_mend(run, finding);
  std::vector<LabelledLine> lines;
  if (is_of_cases(finding.key) && !explanation.contract.empty())
    lines.push_back({"contract", explanation.contract});
  lines.push_back({"mend", std::string(fitted.empty() ? explanation.mend : fitted)});
  if (!is_of_a_program(finding.key)) lines.push_back({"replay", replay_command(run, finding)});
  if (!finding.known && !run.update_command.empty())
    lines.push_back({"accept", run.update_command});
  return lines;
}

std::string finding_paragraph(const Run& run, const FindingGroup& group) {
  Strings lines;
  for (const auto& part : {finding_summary(run, group), finding_advice(run, *group.lead)}) {
    for (const auto& [label, words] : part)
      lines.push_back(text("{}: {}", label, printable(words)));
  }
  return join(lines, "\n");
}

std::string steps_paragraph(const Finding& finding) {
  constexpr std::size_t most_steps = 40;
  Strings lines = timeline_lines(steps_of(finding));
  if (lines.size() > most_steps) lines.erase(lines.begin(), lines.end() - most_steps);
  for (const Stack& stack : finding.stacks) {
    lines.push_back(stack.title + ":");
    for (const std::string& frame : stack.frames) lines.push_back("  " + frame);
  }
  for (const std::string& line : output_lines(finding)) lines.push_back("output: " + line);
  for (std::string& line : lines) line = printable(line);
  return join(lines, "\n");
}

Strings output_lines(const Finding& finding) {
  constexpr std::ptrdiff_t at_each_end = 3;
  Strings lines = split(trim(finding.output), '\n');
  std::erase(lines, "");
  if (std::ssize(lines) > 2 * at_each_end + 1) {
    *lines.erase(lines.begin() + at_each_end, lines.end() - at_each_end - 1) = "...";
  }
  return lines;
}

std::string complaint_paragraph(const Run& run, const Complaint& complaint) {
  Strings lines{printable(complaint_text(complaint))};
  for (const std::string& id : complaint.cases) lines.push_back("case: " + printable(id));
  if (!run.update_command.empty()) lines.push_back("accept: " + printable(run.update_command));
  return join(lines, "\n");
}

std::string ending_text(const WatchedProgram& program) {
  if (program.signal) return "the program died of " + signal_text(*program.signal);
  return program.exit_status ? text("the program exited with status {}", *program.exit_status)
                             : "the program is still running";
}

std::string processes_text(std::int64_t count) {
  return text("{} process{}", grouped(count), count == 1 ? "" : "es");
}

std::string tally_text(const Tally& tally, const Run& run) {
  if (is_of_a_program(run))
    return text("{}; {} watched", ending_text(*program_of(run)), processes_text(tally.cases));
  if (is_suite(run)) {
    return text("{}: {} clean, {} with errors, {} skipped; {} not checked in full",
                counted(tally.cases, "test"), grouped(tally.passed), grouped(tally.failed),
                grouped(tally.skipped), grouped(tally.not_checked));
  }
  return text("{}: {} clean, {} with findings, {} refused, {} skipped; {} not checked in full; {}",
              counted(tally.cases, "case"), grouped(tally.passed), grouped(tally.failed),
              grouped(tally.refused), grouped(tally.skipped), grouped(tally.not_checked),
              counted(tally.exchanges, "exchange"));
}

std::string grouping_text(const Run& run, std::size_t groups) {
  if (groups == 0) return "";
  const std::string causes = counted(static_cast<std::int64_t>(groups), "cause");
  return groups == run.findings.size()
             ? causes + " found"
             : text("{} found, in {}", causes, counted(std::ssize(run.findings), "finding"));
}

std::string exploration_text(const Exploration& exploration) {
  std::string words = text("seed {}: {} with a cause that is reported or in the baseline",
                           exploration.seed, counted(exploration.repeats, "more failing case"));
  if (const std::int64_t left = exploration.tally.failed - exploration.repeats; left > 0)
    words += text("; {} not looked into before the interruption", grouped(left));
  if (exploration.aborts > 0)
    words += text("; {} on a failed allocation", counted(exploration.aborts, "abort"));
  return words;
}

Strings depth_lines(const Depth& depth, bool is_verbose) {
  Strings lines;
  if (depth.functions > 0) {
    lines.push_back(text("{} of {} called", grouped(depth.functions - std::ssize(depth.uncalled)),
                         counted(depth.functions, "native function")));
  }
  // An exchange has no twins, but runs with one failed allocation each.
  lines.push_back(depth.twins == 0
                      ? counted(depth.failed_sites, "allocation") + " made to fail"
                      : text("{}; of {} seen to allocate, {} made to fail",
                             counted(depth.twins, "twin"), counted(depth.sites, "call site"),
                             grouped(depth.failed_sites)));
  if (depth.aborts > 0)
    lines.push_back(
        text("{} ended in an abort on purpose", counted(depth.aborts, "failed allocation")));
  if (depth.unfinished > 0)
    lines.push_back(
        text("not checked: {} stopped at a wall or a limit", counted(depth.unfinished, "twin")));
  if (!depth.uncalled.empty())
    lines.push_back("not checked: never called: " + some_of(depth.uncalled, is_verbose));
  return lines;
}

std::string some_of(Strings names, bool is_verbose) {
  constexpr std::size_t most_named = 3;
  if (const std::size_t all = names.size(); all > most_named && !is_verbose) {
    names.resize(most_named);
    names.push_back(text("and {} more", grouped(static_cast<std::int64_t>(all - most_named))));
  }
  return join(names, ", ");
}

std::string findings_text(const Run& run) {
  const auto count = [&](bool known, Severity severity) {
    return std::ranges::count_if(run.findings, [&](const Finding& finding) {
      return finding.known == known && finding.key.severity == severity;
    });
  };
  const auto known = count(true, Severity::error) + count(true, Severity::warning);
  Strings parts{counted(count(false, Severity::error), "error"),
                counted(count(false, Severity::warning), "warning")};
  if (known > 0) parts.push_back(text("{} known", known));
  const auto complaints = [&](ComplaintKind kind) {
    return std::ranges::count(run.complaints, kind, &Complaint::kind);
  };
  if (complaints(ComplaintKind::lost_coverage) > 0) parts.emplace_back("lost coverage");
  if (const auto stale = complaints(ComplaintKind::stale)) parts.push_back(text("{} stale", stale));
  return join(parts, ", ");
}

}  // namespace lifetime
