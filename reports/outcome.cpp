#include "reports/outcome.hpp"

#include <map>

#include "harness/model/abilities.hpp"
#include "reports/phrases.hpp"
#include "reports/wording.hpp"

namespace lifetime {
namespace {

/// The commonest reason, or nothing if the target accepted a tensor in that role or had no case.
std::string why_nothing_was_accepted(const Run& run, const TargetSummary& target, Role role) {
  std::map<std::string, int> reasons;
  for (const CaseResult& result : run.cases) {
    if (result.target != target.name || result.role != role) continue;
    const bool took_blob = role == Role::consumer && result.status == Status::refused &&
                           contains(result.facts, Fact::accepted);
    if (took_blob || result.status == Status::passed || result.status == Status::failed) return "";
    ++reasons[words_of(result.reason)];
  }
  const auto commonest =
      std::ranges::max_element(reasons, {}, [](auto& entry) { return entry.second; });
  return commonest == reasons.end() ? "" : commonest->first;
}

/// One message for each check that raises on its own examples.
Strings failing_examples(const Run& run, const TargetSummary& target) {
  std::map<std::string, std::string> by_check;
  for (const CaseResult& result : run.cases) {
    if (result.target != target.name || !contains(result.facts, Fact::example_raised)) continue;
    std::vector reasons = result.unchecked;
    reasons.push_back(result.reason);
    const auto raised = std::ranges::find(reasons, Why::example_raised, &Reason::kind);
    // A saved report has the exception without its traceback.
    by_check.try_emplace(result.functions.at(0),
                         raised == reasons.end() ? words_of(result.reason) : raised->fields.at(1));
  }
  Strings messages;
  for (const auto& [check, traceback] : by_check) {
    messages.push_back(
        text("cannot check {} of {}, since it raises on its own examples; mend the call or its "
             "defaults\n{}",
             check, target.name, traceback));
  }
  return messages;
}

/// One message for each target that came to refuse a loop, where no finding says why.
Strings targets_that_began_to_refuse(const Run& run) {
  std::map<std::string, std::string> by_target;
  for (const CaseResult& result : run.cases) {
    if (result.status == Status::skipped && contains(result.facts, Fact::began_to_refuse))
      by_target.try_emplace(result.target, text("{}: {}", result.id(), words_of(result.reason)));
  }
  Strings messages;
  for (const auto& [target, words] : by_target)
    messages.push_back(text("cannot check {}; look for what its calls use up", words));
  return has_failure(run) ? Strings{} : messages;
}

Strings obstacles_of_program(const Run& run) {
  const WatchedProgram& program = *program_of(run);
  // An error stands, whatever has become of the program.
  if (has_failure(run)) return {};
  if (program.signal || program.exit_status.value_or(0) != 0) return {ending_text(program)};
  const std::string& error = run.targets.front().error;
  return error.empty() ? Strings{} : Strings{"cannot watch " + error};
}

Strings obstacles_of(const Run& run) {
  if (is_of_a_program(run)) return obstacles_of_program(run);
  Strings obstacles = targets_that_began_to_refuse(run);
  for (const TargetSummary& target : run.targets) {
    if (!target.error.empty()) {
      obstacles.push_back(text("cannot check {}: {}", target.name, target.error));
    } else if (const Strings failing = failing_examples(run, target); !failing.empty()) {
      obstacles.insert(obstacles.end(), failing.begin(), failing.end());
    } else if (run.shard.count > 1 || is_pair(target.name) || is_suite(run)) {
      // A shard may hold only refusals, or nothing: `merge` judges that. Two targets may have no
      // path in common. A suite has no tensors.
      continue;
    } else if (const auto why = why_nothing_was_accepted(run, target, Role::consumer);
               !why.empty()) {
      obstacles.push_back(
          text("{} accepted none of the selected tensors ({}); mend the adapter, "
               "widen --filter, or give a function what it needs with --via and "
               "--tensor",
               target.name, why));
    } else if (const auto none = why_nothing_was_accepted(run, target, Role::producer);
               !none.empty() && (run.filters.empty() || tally_of(run).passed == 0)) {
      obstacles.push_back(
          text("{} exported no array of its own ({}); mend --make or the adapter's "
               "`make`, or widen --filter",
               target.name, none));
    }
  }
  for (const auto& [pattern, target, nearest] :
       run.shard.count == 1 ? run.unmatched : std::vector<Unmatched>{}) {
    obstacles.push_back(
        pattern.empty()
            ? text("no case was selected of {}; widen --filter to ids such as '{}', or leave the "
                   "target out",
                   target, nearest)
            : text("no case was selected by --filter '{}'; the nearest id is '{}', of {}", pattern,
                   nearest, target));
  }
  if (tally_of(run).cases == 0 && obstacles.empty() && run.shard.count == 1 && !is_suite(run)) {
    obstacles.emplace_back(
        "no case was selected; `lifetime-check list TARGET` shows the ids that "
        "--filter is matched against");
  }
  return obstacles;
}

}  // namespace

bool fails(const Run& run, const Finding& finding) {
  return !finding.known && (run.strict || finding.key.severity == Severity::error);
}

bool fails(const Run& run, const Complaint& complaint) {
  return run.strict || complaint.severity == Severity::error;
}

bool has_failure(const Run& run) {
  const auto is_failure = [&](const auto& item) { return fails(run, item); };
  return std::ranges::any_of(run.findings, is_failure) ||
         std::ranges::any_of(run.complaints, is_failure);
}

Outcome outcome_of(const Run& run) {
  const std::string findings = findings_text(run);
  if (run.interrupted) return {ExitStatus::interrupted, "interrupted: " + findings + " so far"};
  if (Strings obstacles = obstacles_of(run); !obstacles.empty()) {
    return {ExitStatus::could_not_check, "incomplete: " + findings, std::move(obstacles)};
  }
  if (has_failure(run)) return {ExitStatus::failed, "failed: " + findings};
  if (is_of_a_program(run) && !program_of(run)->exit_status)
    return {ExitStatus::passed, "so far: " + findings};
  return {ExitStatus::passed, "passed: " + findings};
}

}  // namespace lifetime
