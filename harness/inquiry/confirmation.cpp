#include "harness/inquiry/confirmation.hpp"

#include "harness/judge/case_verdict.hpp"
#include "harness/judge/findings.hpp"
#include "harness/judge/growth.hpp"
#include "harness/process/symbols.hpp"

namespace lifetime {
namespace {

bool keeps_something(Rule rule) { return rule == Rule::missed_release || rule == Rule::owner_leak; }

LoopLength loop_to_confirm(const Task& task, const Violation& violation) {
  if (task.loop == LoopLength::none) return LoopLength::none;
  if (is_growth(violation.rule)) return LoopLength::confirming;
  if (!keeps_something(violation.rule))
    return violation.in_loop ? LoopLength::full : LoopLength::none;
  // A user's function may have a large cache, and a rare fault needs time to strike in each window.
  const bool needs_long_loop = violation.in_loop || task.subject.entry().opaque;
  return task.loop == LoopLength::soak ? LoopLength::soak
         : needs_long_loop             ? LoopLength::confirming
                                       : LoopLength::full;
}

/// Whether a loop that lent and dropped at every turn stopped keeping more.
bool is_bounded(const Task& task, const CaseResult& again, Rule rule, bool heap_is_on) {
  if (!keeps_something(rule) || !again.loop || again.loop->samples.size() < 2 ||
      has_verb(*task.subject.lifecycle, Verb::repeat)) {
    return false;
  }
  if (rule == Rule::missed_release) {
    return !rises_throughout(again.loop->samples, &Sample::blobs_out);
  }
  return heap_is_on && !may_still_grow(again.loop->samples);
}

class Confirmer {
 public:
  Confirmer(Pool& pool, const std::vector<Task>& tasks, Run& run)
      : pool_(pool), tasks_(tasks), run_(run) {
    for (auto& [key, failures] : group_failures(run)) groups_.push_back({std::move(failures)});
  }

  void confirm() {
    while (run_round()) {
    }
    for (const Group& group : groups_) {
      if (is_growth(group.failures.front().rule) && !group.is_confirmed)
        withdraw_unconfirmed(group);
      for (const Failure& failure : group.failures) {
        // A tool gives stacks in every run; those of the cases that were tried are enough.
        Violation* violation = violation_of(run_, failure);
        if (violation && violation->confirmation == Confirmation::not_tried)
          violation->stacks.clear();
      }
    }
  }

 private:
  struct Group {
    std::vector<Failure> failures;
    std::size_t tried = 0;
    bool is_confirmed = false;
  };

  /// Two cases at first. If they do not repeat, a few more; for growth, all.
  static std::size_t next_count(const Group& group) {
    constexpr std::size_t most_tries = 6;
    const Rule rule = group.failures.front().rule;
    if (group.is_confirmed || (!is_growth(rule) && group.tried >= most_tries)) return 0;
    const std::size_t wanted = rule == Rule::hang ? 1 : group.tried + 2;
    return std::min(wanted, group.failures.size() - group.tried);
  }

  bool run_round() {
    Round round{.activity = "confirming", .thorough = true};
    std::vector<std::pair<Group*, Failure>> subjects;
    for (Group& group : groups_) {
      for (std::size_t left = next_count(group); left > 0; --left) {
        const Failure& failure = group.failures[group.tried++];
        const Task& task = tasks_[failure.case_index];
        round.tasks.push_back({task.subject, loop_to_confirm(task, *violation_of(run_, failure))});
        subjects.emplace_back(&group, failure);
      }
    }
    round.observed = [&](std::size_t index, const Observation& observation) {
      const auto& [group, failure] = subjects[index];
      CaseResult again = judge_case(round.tasks[index].subject, observation).result;
      if (take_in(failure, again)) group->is_confirmed = true;
    };
    pool_.run(round);
    return !subjects.empty();
  }

  /// Returns whether the violation repeated.
  bool take_in(const Failure& failure, CaseResult& again) {
    CaseResult& result = run_.cases[failure.case_index];
    Violation& violation = *violation_of(run_, failure);
    result.exchanges += again.exchanges;
    if (again.loop) result.loop = again.loop;
    const auto repeat = std::ranges::find(again.violations, failure.rule, &Violation::rule);
    if (repeat == again.violations.end()) {
      violation.confirmation = Confirmation::not_repeated;
      violation.stacks = symbols_.name_frames(violation.stacks);
      // A cache has filled up, or a release was only slower than a batch waits for.
      const bool was_late = keeps_something(failure.rule) && contains(again.facts, Fact::late);
      if (is_growth(failure.rule) || was_late) withdraw(failure);
      for (const std::string& why : again.unchecked) add_once(result.unchecked, why);
      return false;
    }
    const bool heap_is_on = !pool_.meters_off().contains("heap");
    violation.confirmation = is_bounded(tasks_[failure.case_index], again, failure.rule, heap_is_on)
                                 ? Confirmation::bounded
                                 : Confirmation::repeated;
    violation.stacks = symbols_.name_frames(repeat->stacks);
    violation.output = repeat->output;
    if (repeat->severity == violation.severity) violation.detail = repeat->detail;
    result.timeline = again.timeline;
    return true;
  }

  void withdraw(const Failure& failure) {
    CaseResult& result = run_.cases[failure.case_index];
    std::erase_if(result.violations, [&](const Violation& violation) {
      return violation.rule == failure.rule && violation.severity == failure.severity;
    });
    update_status(result);
  }

  /// Only an interruption leaves any of them standing.
  void withdraw_unconfirmed(const Group& group) {
    for (const Failure& failure : group.failures) {
      if (!violation_of(run_, failure)) continue;
      withdraw(failure);
      CaseResult& result = run_.cases[failure.case_index];
      if (result.status == Status::failed) continue;
      result.status = Status::skipped;
      result.reason = "the run was interrupted before its growth could be confirmed";
    }
  }

  Pool& pool_;
  const std::vector<Task>& tasks_;
  Run& run_;
  std::vector<Group> groups_;
  Symbols symbols_;
};

}  // namespace

void confirm_findings(Pool& pool, const std::vector<Task>& tasks, Run& run) {
  Confirmer(pool, tasks, run).confirm();
}

}  // namespace lifetime
