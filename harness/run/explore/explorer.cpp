#include "harness/run/explore/explorer.hpp"

#include <bit>
#include <set>

#include "harness/run/executor/snapshot_executor.hpp"
#include "harness/run/explore/generator.hpp"
#include "harness/run/explore/shrinker.hpp"
#include "harness/run/explore/simplification.hpp"
#include "harness/run/inquiry/blame.hpp"
#include "harness/run/inquiry/hang_filter.hpp"
#include "harness/run/inquiry/self_test.hpp"
#include "harness/run/inquiry/summary.hpp"
#include "harness/run/plan/plan.hpp"

namespace lifetime {
namespace {

using Clock = std::chrono::steady_clock;

class Explorer {
 public:
  Explorer(const Launch& launch, const Settings& settings, const Search& search)
      : launch_(launch),
        settings_(settings),
        search_(search),
        tensors_(launch.tensors.empty() ? generate_tensors(search.seed) : launch.tensors),
        pool_(launch, quiet(settings), tensors_),
        executor_(pool_),
        shrinker_(executor_, launch.tensors.empty()) {}

  void explore(Evidence& evidence) {
    const std::optional<Abilities> loaded = pool_.load();
    if (!loaded) return;
    target_ = *loaded;
    missed_faults_ = test_tool(pool_, target_, launch_.under);
    for (const FindingKey& key : search_.known(summary())) {
      known_.insert({{family_of(key.rule), key.severity}, key.function});
    }
    start_ = Clock::now();
    const Generator generator(target_, tensors_, search_.seed);
    if (search_.fails_allocations) sweep_allocations(generator);
    constexpr std::int64_t round_size = 1024;
    for (std::int64_t next = 0; !is_over();) {
      std::vector<Task> tasks;
      const std::int64_t end =
          next + std::min(round_size, search_.cases.value_or(INT64_MAX) - begun_);
      while (next < end) tasks.push_back(generator.generate(next++));
      investigate(run_generated(std::move(tasks), false));
    }
    conclude(evidence);
  }

 private:
  /// The pool's own rounds are too short to show.
  Settings quiet(Settings settings) const {
    settings.progress = [this](auto...) {
      settings_.progress(text("exploring {}", launch_.spec), progress_.tally.cases,
                         search_.cases.value_or(0));
    };
    return settings;
  }

  TargetSummary summary() const { return summary_of(launch_, target_, pool_, missed_faults_); }

  bool is_out_of_time() const {
    return settings_.is_interrupted() || (search_.time && Clock::now() - start_ > *search_.time);
  }

  bool is_over() const { return is_out_of_time() || begun_ >= search_.cases.value_or(INT64_MAX); }

  void sweep_allocations(const Generator& generator) {
    generator.sweep_allocations([&](std::vector<Task> tasks, int, const SweepObserver& observed) {
      if (is_over()) return;
      investigate(run_generated(
          std::move(tasks), true, [&](std::size_t index, const Observation& observation) {
            failed_an_allocation_ =
                failed_an_allocation_ || observation.has(EventKind::allocation_failed);
            observed(index, observation);
          }));
    });
  }

  /// Returns the failing ones.
  std::vector<Specimen> run_generated(std::vector<Task> tasks, bool alone,
                                      const decltype(Round::observed)& also = {}) {
    std::map<std::size_t, Trial> failures;
    std::optional<TargetSummary> target;
    Round round{"", std::move(tasks), alone};
    for (const Task& task : round.tasks)
      sequence_ = stable_hash(text("{} {}", sequence_, essence_of(task)));
    begun_ += std::ssize(round.tasks);
    round.skips = [&](std::size_t index) {
      return is_out_of_time() || hangs_.reason_to_skip(round.tasks[index].subject);
    };
    round.observed = [&](std::size_t index, const Observation& observation) {
      Trial trial = judge_trial(round.tasks[index].subject, observation);
      CaseResult result = trial.result;
      hangs_.add(round.tasks[index].subject, result);
      if (!result.violations.empty()) result.status = Status::failed;
      // Only a case that has run tells which meters are off.
      if (!target) target = summary();
      progress_.tally.add(result, *target);
      if (result.reason.kind == Why::example_raised) {
        throw CannotCheck(text("{} raises on its own examples ({}); `run` shows the traceback",
                               result.functions.at(0), result.reason.fields.at(0)));
      }
      if (contains(result.facts, Fact::aborted)) ++progress_.aborts;
      accepted_ =
          accepted_ || contains(result.facts, Fact::accepted) || result.status == Status::failed;
      if (result.status == Status::failed) failures.emplace(index, std::move(trial));
      if (also) also(index, observation);
    };
    executor_.run(round);
    std::vector<Specimen> specimens;
    specimens.reserve(failures.size());
    for (auto& [index, trial] : failures)
      specimens.push_back({round.tasks[index], std::move(trial)});
    // A theft explains what the others show.
    std::ranges::stable_partition(specimens, [](const Specimen& specimen) {
      return std::ranges::count(specimen.violations, Rule::stolen_reference, &Violation::rule) > 0;
    });
    return specimens;
  }

  static std::string essence_of(const Task& task) {
    return text("{} {} {}", id_of(task.subject.entry()),
                join(step_texts(*task.subject.lifecycle), ";"), task.subject.describe_input());
  }

  /// The role is left aside, since one fault often shows in both.
  bool is_known(const Symptom& symptom, const std::string& function) const {
    const bool follows_theft =
        info_of(Rule::stolen_reference).traits.symptoms.has(symptom.first) &&
        known_.contains({{Rule::stolen_reference, Severity::error}, function});
    return follows_theft || known_.contains({symptom, function}) ||
           known_.contains({{symptom.first, Severity::error}, function});
  }

  /// Only a shrunk case can be blamed well, and shrinking is dear. So of the failures that a known
  /// cause may explain, or that came to nothing before, ever fewer are shrunk.
  bool is_worth_shrinking(const Specimen& specimen, const Violation& violation) {
    const Symptom symptom = symptom_of(violation);
    const bool may_be_known = std::ranges::any_of(
        specimen.trial.uses, [&](const Use& use) { return is_known(symptom, use.function); });
    constexpr unsigned always_shrunk = 8;
    const unsigned seen = ++sightings_[{symptom, may_be_known}];
    const bool is_sampled = std::has_single_bit(seen) && std::countr_zero(seen) % 2 == 0;
    return may_be_known ? is_sampled && !is_out_of_time() : is_sampled || seen <= always_shrunk;
  }

  void investigate(const std::vector<Specimen>& specimens) {
    for (const Specimen& specimen : specimens) {
      for (const Violation& violation : specimen.violations) {
        if (is_worth_shrinking(specimen, violation)) shrink_and_keep(specimen, violation);
      }
      if (settings_.is_interrupted()) ++unexamined_;
    }
  }

  void shrink_and_keep(const Specimen& original, const Violation& violation) {
    const Symptom symptom = symptom_of(violation);
    std::optional<Specimen> smallest = shrinker_.shrink(original.task, violation);
    if (settings_.is_interrupted()) return;
    if (!smallest) {
      if (!is_growth(violation.rule)) unstable_.try_emplace(symptom, original);
      return;
    }
    unstable_.erase(symptom);
    keep(std::move(*smallest));
  }

  /// Blames and confirms the case, and saves it if its cause is new.
  void keep(Specimen specimen) {
    std::vector tasks{specimen.task};
    Evidence part{{.targets = {summary()}}, {{std::move(specimen.trial)}}};
    CaseResult& result = part.cases.front().first.result;
    const auto is_sought = [&](const Violation& found) {
      return std::ranges::count(specimen.violations, found.rule, &Violation::rule) > 0;
    };
    std::erase_if(result.violations, std::not_fn(is_sought));
    assign_blame({executor_, tasks, part});
    for (const Violation& found : violations_in(part.cases.front())) {
      if (is_known(symptom_of(found), found.function))
        std::erase_if(result.violations,
                      [&](const Violation& same) { return same.rule == found.rule; });
    }
    const std::vector<Violation> violations = violations_in(part.cases.front());
    if (violations.empty()) return;
    const Violation& first = violations.front();
    Case& subject = tasks.front().subject;
    Lifecycle lifecycle = with_tidy_names(*subject.lifecycle);
    const std::string contents = join(step_texts(lifecycle), ";") + subject.describe_input();
    lifecycle.name = text("{}-{:06x}", name_of(first.rule), stable_hash(contents) & 0xffffffU);
    lifecycle.about = text("{} in {} of {}.", name_of(first.rule), first.function, target_.name);
    lifecycle.loop = first.in_loop ? LoopLength::full : LoopLength::screen;
    subject.lifecycle = std::make_shared<Lifecycle>(lifecycle);
    if (subject.arguments) {
      subject.arguments =
          std::make_shared<Arguments>(lifecycle.name, subject.arguments->variations);
    } else if (!subject.tensor->chosen_by_target && launch_.tensors.empty()) {
      Tensor& named = saved_tensors_.emplace_back(*subject.tensor);
      named.name = lifecycle.name;
      subject.tensor = &named;
    }
    tasks.front().loop = std::max(tasks.front().loop, loop_for(subject));
    result.lifecycle = lifecycle.name;
    result.tensor = subject.input_name();
    part.frame.tensors = {scenario_of_input(subject)};
    part.frame.lifecycles = {scenario_of(lifecycle)};
    blame_and_confirm({executor_, tasks, part});
    const std::vector<Violation> confirmed = decide(part).cases.front().violations;
    if (confirmed.empty() || settings_.is_interrupted()) return;

    for (const Violation& violation : confirmed) {
      known_.insert({symptom_of(violation), violation.function});
      sightings_.erase({symptom_of(violation), false});
    }
    part.frame.lifecycles.front().file = search_.save(subject);
    // The shrunk case stands in for the one that it came from.
    --progress_.tally.failed;
    --progress_.tally.cases;
    progress_.tally.not_checked = std::min(progress_.tally.not_checked, progress_.tally.cases);
    add_cases(found_, std::move(part));
  }

  void conclude(Evidence& evidence) {
    Run& run = evidence.frame;
    for (auto& [symptom, specimen] : unstable_) {
      keep(std::move(specimen));
      if (settings_.is_interrupted()) ++unexamined_;
    }
    run.targets = {summary()};
    if (search_.fails_allocations && !failed_an_allocation_) {
      run.targets.front().lacks.push_back({Why::never_calls_malloc});
    }
    if (!accepted_ && !settings_.is_interrupted()) {
      run.targets.front().error =
          "it accepted none of the generated tensors; `run` shows its reasons";
    }
    name_frames(found_.cases, settings_.locate);
    add_cases(evidence, std::move(found_));
    progress_.repeats = std::max<std::int64_t>(progress_.tally.failed - unexamined_, 0);
    progress_.seed = search_.seed;
    progress_.sequence = text("{:016x}", sequence_);
    run.exploration = progress_;
  }

  const Launch& launch_;
  const Settings& settings_;
  const Search& search_;
  std::vector<Tensor> tensors_;
  std::deque<Tensor> saved_tensors_;
  Pool pool_;
  SnapshotExecutor executor_;
  Shrinker shrinker_;
  Abilities target_;
  HangFilter hangs_;
  Clock::time_point start_;
  std::int64_t begun_ = 0;
  /// Failing cases that an interruption has kept from being shrunk and confirmed.
  std::int64_t unexamined_ = 0;
  std::uint64_t sequence_ = 0;
  bool accepted_ = false;
  bool failed_an_allocation_ = false;
  Exploration progress_;
  /// Each with the function to blame.
  std::set<std::pair<Symptom, std::string>> known_;
  /// By whether a known cause may explain them.
  std::map<std::pair<Symptom, bool>, unsigned> sightings_;
  /// Reported at the end, unless a case that repeats has been found by then.
  std::map<Symptom, Specimen> unstable_;
  std::vector<Reason> missed_faults_;
  Evidence found_;
};

/// No case passed to compare with, but all that shrinking has left is needed.
std::string trigger_of(const Run& run, const Finding& finding) {
  const Strings parts = split(finding.example, '/');
  Strings tags = find_named(run.tensors, parts.at(3))->tags;
  for (const std::string& tag : find_named(run.lifecycles, parts.at(2))->tags) tags.push_back(tag);
  return tags.empty() ? "always" : join(tags, ", ");
}

}  // namespace

Run explore_target(const Launch& launch, const Catalogue& catalogue, const Settings& settings,
                   const Search& search) {
  const Clock::time_point start = Clock::now();
  Evidence evidence{empty_run(catalogue, settings)};
  Explorer(launch, settings, search).explore(evidence);
  evidence.frame.interrupted = settings.is_interrupted();
  Run run = decide(std::move(evidence));
  for (Finding& finding : run.findings) finding.trigger = trigger_of(run, finding);
  run.seconds = Seconds(Clock::now() - start).count();
  return run;
}

}  // namespace lifetime
