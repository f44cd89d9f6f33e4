#include "harness/inquiry/blame.hpp"

#include <set>
#include <tuple>

#include "harness/model/step_parser.hpp"

namespace lifetime {
namespace {

/// The steps before `cut`, then `more`, and then the end of each holder, oldest first.
Lifecycle beginning_of(const Lifecycle& whole, int cut, bool with_reads, const Strings& more = {}) {
  Strings steps;
  std::set<int> live;
  std::optional<int> body_start;
  int made = 0;
  for (const Step& step : std::span(whole.steps).first(cut)) {
    steps.push_back(step_text(whole, step));
    if (step.result != no_holder) live.insert(made++);
    if (step.verb == Verb::drop) live.erase(step.subject);
    if (step.verb == Verb::repeat) body_start = made;
    if (step.verb == Verb::end) body_start.reset();
  }
  steps.insert(steps.end(), more.begin(), more.end());
  const auto drop_from = [&](int first) {
    for (auto next = live.lower_bound(first); next != live.end(); next = live.erase(next)) {
      // A collection may be what brings the fault out.
      if (with_reads && has_verb(whole, Verb::collect)) steps.emplace_back("collect");
      for (const int holder : with_reads ? live : std::set<int>{}) {
        steps.push_back("read " + whole.holders[holder].name);
      }
      steps.push_back("drop " + whole.holders[*next].name);
    }
  };
  if (body_start) {
    drop_from(*body_start);
    steps.emplace_back("end");
  }
  drop_from(0);
  return parse_steps(steps);
}

/// Runs experiments, each only once, and none that the run itself has made already.
class Laboratory {
 public:
  explicit Laboratory(Pool& pool) : pool_(pool) {}

  void remember(const Task& task, const CaseResult& result) {
    if (result.status == Status::skipped) return;
    Outcome& outcome = outcomes_[key_of(task)];
    outcome.was_run = true;
    outcome.loop = std::max(outcome.loop, task.loop);
    for (const Violation& violation : result.violations) add_once(outcome.broken, violation.rule);
  }

  void request(const Task& task, Rule rule) {
    Outcome& outcome = outcomes_[key_of(task)];
    if (contains(outcome.broken, rule) || (outcome.was_run && outcome.loop >= task.loop)) return;
    outcome.was_run = true;
    outcome.loop = task.loop;
    requested_.push_back(task);
  }

  void run_requested() {
    Round round{"finding the function to blame", std::exchange(requested_, {})};
    round.observed = [&](std::size_t index, const Observation& observation) {
      remember(round.tasks[index], judge_case(round.tasks[index].subject, observation).result);
    };
    pool_.run(round);
  }

  bool breaks(const Task& task, Rule rule) {
    return contains(outcomes_[key_of(task)].broken, rule);
  }

 private:
  using Key = std::tuple<int, int, const Tensor*, bool, Strings>;

  struct Outcome {
    bool was_run = false;
    LoopLength loop = LoopLength::none;
    std::vector<Rule> broken;
  };

  static Key key_of(const Task& task) {
    const Case& subject = task.subject;
    return {subject.importer, subject.exporter, subject.tensor, task.carrier_only,
            step_texts(*subject.lifecycle)};
  }

  Pool& pool_;
  std::map<Key, Outcome> outcomes_;
  std::vector<Task> requested_;
};

/// One violation, and the experiments on it in order; the first that breaks its rule decides.
struct Inquiry {
  struct Experiment {
    Task task;
    /// The function that it would convict, or else why the case would not count.
    std::string function;
    std::string excuse;
  };

  std::size_t case_index;
  Violation* violation;
  std::deque<Experiment> experiments;
};

Inquiry inquiry_into(std::size_t index, const Task& task, const Verdict& verdict,
                     Violation& violation) {
  Inquiry inquiry{index, &violation};
  const Lifecycle& lifecycle = *task.subject.lifecycle;
  const Task base{task.subject, violation.in_loop ? task.loop : LoopLength::none};
  const auto with_steps = [&](const Lifecycle& steps) {
    Task changed = base;
    changed.subject.lifecycle = std::make_shared<Lifecycle>(steps);
    return changed;
  };
  if (has_verb(lifecycle, Verb::exit)) {
    Task bare = with_steps(parse_steps({"exit"}));
    bare.loop = LoopLength::none;
    inquiry.experiments.push_back(
        {bare, "", "the target does not shut down cleanly even when nothing was exchanged"});
  }
  if (const std::string& carrier = task.subject.entry().carrier; !carrier.empty()) {
    Task alone = base;
    alone.carrier_only = true;
    inquiry.experiments.push_back({alone, "",
                                   text("{} shows the same {} by itself; check it as a target",
                                        carrier, name_of(violation.rule))});
  }
  const std::vector<Use> suspects = suspects_of(violation, verdict.uses);
  for (std::size_t i = 1; i < suspects.size(); ++i) {
    const Use& suspect = suspects[i - 1];
    const int cut = suspects[i].step;
    Task shorter = with_steps(beginning_of(lifecycle, cut, is_shown_by_reading(violation.rule)));
    if (suspect.step == cut) {
      // A read or a re-import made an export on the way, which is tried alone.
      const std::string& holder = lifecycle.holders[lifecycle.steps[cut].subject].name;
      shorter = with_steps(
          beginning_of(lifecycle, cut, false, {"_look = export " + holder, "drop _look"}));
      shorter.subject.exporter = suspect.look;
    }
    inquiry.experiments.push_back({shorter, suspect.function});
  }
  return inquiry;
}

/// An experiment can miss a fault that strikes only now and then. Where long loops have convicted a
/// function of one, a later function is not blamed for the same rule on such evidence.
void blame_rare_faults_once(const std::vector<Task>& tasks, std::vector<Verdict>& verdicts) {
  const auto may_be_rare = [&](std::size_t index, const Violation& violation) {
    // That rule takes an object at every turn, so no experiment misses it.
    if (violation.rule == Rule::deferred_release) return false;
    return !is_growth(violation.rule) || tasks[index].loop > LoopLength::screen;
  };
  std::set<std::pair<Rule, std::string>> convicted;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    for (const Violation& violation : verdicts[index].result.violations) {
      if (violation.in_loop && may_be_rare(index, violation)) {
        convicted.emplace(violation.rule, violation.function);
      }
    }
  }
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    for (Violation& violation : verdicts[index].result.violations) {
      if (violation.function.empty() || !may_be_rare(index, violation)) continue;
      for (const Use& suspect : suspects_of(violation, verdicts[index].uses)) {
        if (convicted.contains({violation.rule, suspect.function}))
          violation.function = suspect.function;
        if (suspect.function == violation.function) break;
      }
    }
  }
}

void downgrade_hazards(const Abilities& target, CaseResult& result) {
  for (Violation& violation : result.violations) {
    const Call* call = find_named(target.calls, violation.function);
    if (call && call->hazard) violation.severity = Severity::warning;
  }
}

}  // namespace

void assign_blame(Pool& pool, const std::vector<Task>& tasks, std::vector<Verdict>& verdicts) {
  std::vector<Inquiry> inquiries;
  std::set<const Tensor*> tensors;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    for (Violation& violation : verdicts[index].result.violations) {
      inquiries.push_back(inquiry_into(index, tasks[index], verdicts[index], violation));
      tensors.insert(tasks[index].subject.tensor);
    }
  }
  Laboratory laboratory(pool);
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    if (tensors.contains(tasks[index].subject.tensor)) {
      laboratory.remember(tasks[index], verdicts[index].result);
    }
  }
  while (true) {
    std::erase_if(inquiries, [](const Inquiry& inquiry) { return inquiry.experiments.empty(); });
    if (inquiries.empty()) break;
    for (const Inquiry& inquiry : inquiries) {
      laboratory.request(inquiry.experiments.front().task, inquiry.violation->rule);
    }
    laboratory.run_requested();
    for (Inquiry& inquiry : inquiries) {
      const Inquiry::Experiment experiment = inquiry.experiments.front();
      inquiry.experiments.pop_front();
      if (!laboratory.breaks(experiment.task, inquiry.violation->rule)) continue;
      inquiry.experiments.clear();
      inquiry.violation->function = experiment.function;
      if (!experiment.excuse.empty())
        verdicts[inquiry.case_index].result.reason = experiment.excuse;
    }
  }
  blame_rare_faults_once(tasks, verdicts);
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    CaseResult& result = verdicts[index].result;
    const auto excused = std::erase_if(
        result.violations, [](const Violation& violation) { return violation.function.empty(); });
    if (excused > 0 && result.violations.empty()) result.status = Status::skipped;
    downgrade_hazards(*tasks[index].subject.target, result);
  }
}

}  // namespace lifetime
