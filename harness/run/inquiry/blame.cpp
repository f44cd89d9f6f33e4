#include "harness/run/inquiry/blame.hpp"

#include <deque>
#include <set>
#include <tuple>
#include <utility>

#include "harness/judge/candidates.hpp"
#include "harness/judge/trial.hpp"
#include "harness/model/step_parser.hpp"

namespace lifetime {
namespace {

/// The steps before `cut`, then `more`, and then the end of each holder, oldest first.
Lifecycle beginning_of(const Lifecycle& whole, int cut, bool with_reads, const Strings& more = {}) {
  Strings steps;
  std::set<int> live;
  int body_start = no_holder;
  int made = 0;
  for (const Step& step : std::span(whole.steps).first(cut)) {
    steps.push_back(step_text(whole, step));
    if (step.result != no_holder) live.insert(made++);
    if (step.verb == Verb::drop) live.erase(step.subject);
    if (step.verb == Verb::repeat) body_start = made;
    if (step.verb == Verb::end) body_start = no_holder;
  }
  steps.insert(steps.end(), more.begin(), more.end());
  const auto drop_from = [&](int first) {
    for (auto next = live.lower_bound(first); next != live.end(); next = live.erase(next)) {
      // A collection may be what brings the fault out.
      if (with_reads && has_verb(whole, Verb::collect)) steps.emplace_back("collect");
      for (const int holder : with_reads ? live : std::set<int>{}) {
        steps.push_back("read " + whole.holders[holder].name);
      }
      // So may leaving it to its scope or to the collector.
      const auto left = std::ranges::find_if(whole.steps, [&](const Step& step) {
        return step.subject == *next &&
               (step.manner == Manner::unclosed || step.manner == Manner::to_scope);
      });
      steps.push_back(left == whole.steps.end() ? "drop " + whole.holders[*next].name
                                                : step_text(whole, *left));
    }
  };
  if (body_start != no_holder) {
    drop_from(body_start);
    steps.emplace_back("end");
  }
  drop_from(0);
  return parse_steps(steps);
}

const void* input_of(const Case& subject) {
  return subject.with_input([](const auto& input) -> const void* { return &input; });
}

/// Runs experiments, none more often than it takes, and counts those that the run has made already.
class Laboratory {
 public:
  explicit Laboratory(Executor& executor) : executor_(executor) {}

  void remember(const Task& task, const CaseResult& result) {
    if (result.status == Status::skipped && result.violations.empty()) return;
    Outcome& outcome = outcomes_[key_of(task)];
    outcome.runs = std::max(outcome.runs, 1);
    // A snapshot that was never taken clears no function.
    if (contains(result.facts, Fact::snapshot))
      outcome.snapshot = std::max(outcome.snapshot, task.snapshot);
    outcome.loop = std::max(outcome.loop, task.loop);
    for (const Violation& violation : result.violations) add_once(outcome.broken, violation.rule);
  }

  void request(const Task& task, Rule rule) {
    Outcome& outcome = outcomes_[key_of(task)];
    if (contains(outcome.broken, rule)) return;
    if (outcome.loop < task.loop || outcome.snapshot < task.snapshot) outcome.runs = 0;
    outcome.snapshot = std::max(outcome.snapshot, task.snapshot);
    outcome.loop = std::max(outcome.loop, task.loop);
    // A collection that happens to run in a loop clears its pile away.
    const int needed = rule == Rule::deferred_release ? 2 : 1;
    for (; outcome.runs < needed; ++outcome.runs) requested_.push_back(task);
  }

  void run_requested() {
    Round round{"finding the function to blame", std::exchange(requested_, {})};
    round.observed = [&](std::size_t index, const Observation& observation) {
      remember(round.tasks[index], judge_trial(round.tasks[index].subject, observation).result);
    };
    executor_.run(round);
  }

  bool breaks(const Task& task, Rule rule) {
    return contains(outcomes_[key_of(task)].broken, rule);
  }

 private:
  using Key = std::tuple<int, int, const void*, bool, Strings>;

  struct Outcome {
    int runs = 0;
    LoopLength loop = LoopLength::none;
    Snapshot snapshot = Snapshot::none;
    std::vector<Rule> broken;
  };

  static Key key_of(const Task& task) {
    const Case& subject = task.subject;
    return {subject.importer, subject.exporter, input_of(subject), task.carrier_only,
            step_texts(*subject.lifecycle)};
  }

  Executor& executor_;
  std::map<Key, Outcome> outcomes_;
  std::vector<Task> requested_;
};

/// One violation, and the experiments on it in order; the first that breaks its rule decides.
struct Question {
  struct Experiment {
    Task task;
    /// The function that it would convict, or else why the case would not count.
    std::string function;
    Reason excuse;
    /// The rule that it must break, if not the question's.
    std::optional<Rule> rule;
  };

  std::size_t case_index;
  Rule rule;
  std::deque<Experiment> experiments;

  Rule next_rule() const { return experiments.front().rule.value_or(rule); }
};

/// The steps up to the re-import at `cut`, and in its place an export that outlives all else.
Lifecycle export_in_place_of_reimport(const Lifecycle& lifecycle, int cut) {
  const std::string& holder = lifecycle.holders[lifecycle.steps[cut].subject].name;
  Strings steps = step_texts(beginning_of(lifecycle, cut, false, {"_kept = export " + holder}));
  std::erase(steps, "drop _kept");
  steps.emplace_back("read _kept");
  return parse_steps(steps);
}

Question question_of(const Candidate& candidate, const Task& task, const Trial& first) {
  const Violation& violation = candidate.violation;
  Question question{candidate.case_index, violation.rule};
  const Lifecycle& lifecycle = *task.subject.lifecycle;
  // A stale pointer may hide the last block from a snapshot, and hides none from a loop.
  const LoopLength beside_snapshot =
      is_sighted(violation) && is_growth(violation.rule) && first.result.loop ? LoopLength::screen
                                                                              : LoopLength::none;
  const Task base{task.subject, violation.in_loop ? task.loop : beside_snapshot,
                  is_sighted(violation) ? Snapshot::too : Snapshot::none};
  const auto with_steps = [&](const Lifecycle& steps) {
    Task changed = base;
    changed.subject.lifecycle = std::make_shared<Lifecycle>(steps);
    return changed;
  };
  // With no tensor there is no contract to break.
  const bool needs_a_tensor =
      violation.rule == Rule::early_release || keeps_something(violation.rule);
  if (has_verb(lifecycle, Verb::exit) && !needs_a_tensor) {
    Task bare = with_steps(parse_steps({"exit"}));
    bare.loop = LoopLength::none;
    question.experiments.push_back({bare, "", {Why::unclean_shutdown}});
  }
  if (const std::string& carrier = task.subject.entry().carrier; !carrier.empty()) {
    Task alone = base;
    alone.carrier_only = true;
    question.experiments.push_back(
        {alone, "", state(Why::carrier_at_fault, carrier, name_of(violation.rule))});
  }
  for (const Use& use : first.uses) {
    const bool is_half = use.look != no_entry && lifecycle.steps[use.step].verb == Verb::reimport;
    if (!is_half || !is_shown_by_reading(violation.rule) || has_verb(lifecycle, Verb::repeat))
      continue;
    Task kept = with_steps(export_in_place_of_reimport(lifecycle, use.step));
    kept.subject.exporter = use.look;
    question.experiments.push_back(
        {kept, "", state(Why::export_at_fault, use.function), Rule::dangling_export});
  }
  const std::vector<Use> suspects = suspects_of(violation, first.uses);
  for (std::size_t i = 1; i < suspects.size(); ++i) {
    const Use& suspect = suspects[i - 1];
    const int cut = suspects[i].step;
    // Nothing would be left in the loop, so what grew would be a runtime's own compiler.
    const bool is_empty = suspect.step < cut && lifecycle.steps[cut - 1].verb == Verb::repeat;
    if (is_empty && is_growth(violation.rule) && !is_sighted(violation)) continue;
    Task shorter = with_steps(beginning_of(lifecycle, cut, is_shown_by_reading(violation.rule)));
    if (suspect.step == cut) {
      // A read or a re-import made an export on the way, which is tried alone.
      const std::string& holder = lifecycle.holders[lifecycle.steps[cut].subject].name;
      shorter = with_steps(
          beginning_of(lifecycle, cut, false, {"_look = export " + holder, "drop _look"}));
      shorter.subject.exporter = suspect.look;
    }
    question.experiments.push_back({shorter, suspect.function});
  }
  return question;
}

}  // namespace

void assign_blame(const Inquiry& inquiry) {
  std::vector<CaseEvidence>& cases = inquiry.evidence.cases;
  std::vector<Question> questions;
  std::set<const void*> inputs;
  for (const Candidate& candidate : candidates_in(cases)) {
    if (candidate.standing != Standing::stands || candidate.is_blamed) continue;
    const Task& task = inquiry.tasks[candidate.case_index];
    questions.push_back(question_of(candidate, task, cases[candidate.case_index].first));
    inputs.insert(input_of(task.subject));
  }
  Laboratory laboratory(inquiry.executor);
  for (std::size_t index = 0; index < cases.size(); ++index) {
    const Task& task = inquiry.tasks[index];
    if (inputs.contains(input_of(task.subject)))
      laboratory.remember(task, cases[index].first.result);
  }
  // Returns whether the question is answered.
  const auto take_answer = [&](Question& question) {
    Blame blame{question.rule};
    if (!question.experiments.empty()) {
      const Question::Experiment experiment = question.experiments.front();
      const bool is_broken = laboratory.breaks(experiment.task, question.next_rule());
      question.experiments.pop_front();
      if (!is_broken) return false;
      blame = {question.rule, experiment.function, experiment.excuse};
    }
    cases[question.case_index].blames.push_back(std::move(blame));
    return true;
  };
  while (!questions.empty()) {
    for (const Question& question : questions) {
      if (!question.experiments.empty())
        laboratory.request(question.experiments.front().task, question.next_rule());
    }
    laboratory.run_requested();
    std::vector<Question> open;
    for (Question& question : questions) {
      if (!take_answer(question)) open.push_back(std::move(question));
    }
    questions = std::move(open);
  }
}

}  // namespace lifetime
