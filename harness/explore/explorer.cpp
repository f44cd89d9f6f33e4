#include "harness/explore/explorer.hpp"

#include <bit>
#include <set>

#include "harness/explore/generator.hpp"
#include "harness/explore/shrinker.hpp"
#include "harness/explore/simplification.hpp"
#include "harness/inquiry/blame.hpp"
#include "harness/inquiry/confirmation.hpp"
#include "harness/inquiry/hang_filter.hpp"
#include "harness/inquiry/summary.hpp"
#include "harness/judge/findings.hpp"
#include "harness/plan/plan.hpp"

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
        shrinker_(pool_, launch.tensors.empty()) {}

  void explore(Run& run) {
    const std::optional<Abilities> loaded = pool_.load();
    if (!loaded) return;
    target_ = *loaded;
    for (const FindingKey& key : search_.known(summary_of(launch_, target_, pool_))) {
      known_.insert({{family_of(key.rule), key.severity}, key.function});
    }
    start_ = Clock::now();
    const Generator generator(target_, tensors_, search_.seed);
    const int most_allocations = search_.fails_allocations ? sweep_allocations(generator) : 0;
    constexpr std::int64_t round_size = 1024;
    for (std::int64_t next = 0; !is_over();) {
      std::vector<Task> tasks;
      const std::int64_t end =
          next + std::min(round_size, search_.cases.value_or(INT64_MAX) - begun_);
      while (next < end) tasks.push_back(generator.generate(next++, most_allocations));
      investigate(run_generated(std::move(tasks), false));
    }
    conclude(run);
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

  bool is_out_of_time() const {
    return settings_.is_interrupted() || (search_.time && Clock::now() - start_ > *search_.time);
  }

  bool is_over() const { return is_out_of_time() || begun_ >= search_.cases.value_or(INT64_MAX); }

  /// Fails the first allocation, the second, ... until no call makes that many. Returns the most.
  int sweep_allocations(const Generator& generator) {
    constexpr int limit = 500;
    int allocation = 1;
    std::vector<bool> is_open(generator.failing_at(1).size(), true);
    for (; contains(is_open, true) && allocation < limit && !is_over(); ++allocation) {
      std::vector<Task> tasks;
      std::vector<std::size_t> places;
      std::size_t place = 0;
      for (Task& task : generator.failing_at(allocation)) {
        if (is_open[place]) {
          tasks.push_back(std::move(task));
          places.push_back(place);
        }
        ++place;
      }
      // Alone, since what earlier cases have cached changes which allocation is which.
      investigate(run_generated(
          std::move(tasks), true, [&](std::size_t index, const Observation& observation) {
            is_open[places[index]] =
                std::ranges::count(observation.events, EventKind::allocation_failed, &Event::kind) >
                0;
            failed_an_allocation_ = failed_an_allocation_ || is_open[places[index]];
          }));
    }
    return std::max(allocation - 2, 1);
  }

  /// Returns the failing ones, in their order.
  std::vector<Specimen> run_generated(std::vector<Task> tasks, bool alone,
                                      const decltype(Round::observed)& also = {}) {
    std::map<std::size_t, Verdict> failures;
    Round round{"", std::move(tasks), alone};
    for (const Task& task : round.tasks)
      sequence_ = stable_hash(text("{} {}", sequence_, essence_of(task)));
    begun_ += std::ssize(round.tasks);
    round.skips = [&](std::size_t index) {
      return is_out_of_time() || !hangs_.reason_to_skip(round.tasks[index].subject).empty();
    };
    round.observed = [&](std::size_t index, const Observation& observation) {
      Verdict verdict = judge_case(round.tasks[index].subject, observation);
      const CaseResult& result = verdict.result;
      hangs_.add(round.tasks[index].subject, result);
      progress_.tally.add(result);
      if (contains(result.facts, Fact::aborted)) ++progress_.aborts;
      accepted_ =
          accepted_ || contains(result.facts, Fact::accepted) || result.status == Status::failed;
      if (result.status == Status::failed) failures.emplace(index, std::move(verdict));
      if (also) also(index, observation);
    };
    pool_.run(round);
    std::vector<Specimen> specimens;
    specimens.reserve(failures.size());
    for (auto& [index, verdict] : failures)
      specimens.push_back({round.tasks[index], std::move(verdict)});
    return specimens;
  }

  static std::string essence_of(const Task& task) {
    return text("{} {} {}", id_of(task.subject.entry()),
                join(step_texts(*task.subject.lifecycle), ";"), describe(*task.subject.tensor));
  }

  /// The role is left aside, since one fault often shows in both.
  bool is_known(const Symptom& symptom, const std::string& function) const {
    return known_.contains({symptom, function}) ||
           known_.contains({{symptom.first, Severity::error}, function});
  }

  /// Only a shrunk case can be blamed well, and shrinking is dear. So of the failures that a known
  /// cause may explain, or that came to nothing before, ever fewer are pursued.
  bool is_worth_pursuing(const Specimen& specimen, const Violation& violation) {
    const Symptom symptom = symptom_of(violation);
    const bool may_be_known = std::ranges::any_of(
        specimen.verdict.uses, [&](const Use& use) { return is_known(symptom, use.function); });
    constexpr unsigned always_pursued = 8;
    const unsigned seen = ++sightings_[{symptom, may_be_known}];
    const bool is_sampled = std::has_single_bit(seen) && std::countr_zero(seen) % 2 == 0;
    return may_be_known ? is_sampled && !is_out_of_time() : is_sampled || seen <= always_pursued;
  }

  void investigate(const std::vector<Specimen>& specimens) {
    for (const Specimen& specimen : specimens) {
      for (const Violation& violation : specimen.verdict.result.violations) {
        if (is_worth_pursuing(specimen, violation)) pursue(specimen, violation);
      }
      if (settings_.is_interrupted()) ++unexamined_;
    }
  }

  void pursue(const Specimen& original, const Violation& violation) {
    const Symptom symptom = symptom_of(violation);
    std::optional<Specimen> smallest = shrinker_.shrink(original.task, violation);
    if (settings_.is_interrupted()) return;
    if (!smallest) {
      // After a failed allocation, the rest of a batch runs on a damaged library.
      if (!is_growth(violation.rule) && !search_.fails_allocations)
        unstable_.try_emplace(symptom, original);
      return;
    }
    unstable_.erase(symptom);
    keep(std::move(*smallest));
  }

  /// Blames and confirms the case, and saves it if its cause is new.
  void keep(Specimen specimen) {
    std::vector verdicts{std::move(specimen.verdict)};
    assign_blame(pool_, {specimen.task}, verdicts);
    CaseResult& result = verdicts.front().result;
    std::vector<Violation>& violations = result.violations;
    std::erase_if(violations, [&](const Violation& found) {
      return is_known(symptom_of(found), found.function);
    });
    if (violations.empty()) return;
    const Violation first = violations.front();
    Case& subject = specimen.task.subject;
    Lifecycle lifecycle = with_tidy_names(*subject.lifecycle);
    const std::string contents = join(step_texts(lifecycle), ";") + describe(*subject.tensor);
    lifecycle.name = text("{}-{:06x}", name_of(first.rule), stable_hash(contents) & 0xffffffU);
    lifecycle.about = text("{} in {} of {}.", name_of(first.rule), first.function, target_.name);
    lifecycle.loop = first.in_loop ? LoopLength::full : LoopLength::screen;
    subject.lifecycle = std::make_shared<Lifecycle>(lifecycle);
    if (!subject.tensor->chosen_by_target && launch_.tensors.empty()) {
      Tensor& named = saved_tensors_.emplace_back(*subject.tensor);
      named.name = lifecycle.name;
      subject.tensor = &named;
    }
    specimen.task.loop = std::max(specimen.task.loop, loop_for(lifecycle, *subject.tensor));
    result.lifecycle = lifecycle.name;
    result.tensor = subject.tensor->name;
    Run part{.targets = {summary_of(launch_, target_, pool_)},
             .tensors = {scenario_of(*subject.tensor)},
             .lifecycles = {scenario_of(lifecycle)},
             .cases = {result}};
    confirm_findings(pool_, {specimen.task}, part);
    if (part.cases.front().violations.empty() || settings_.is_interrupted()) return;
    for (const Violation& violation : part.cases.front().violations) {
      known_.insert({symptom_of(violation), violation.function});
      sightings_.erase({symptom_of(violation), false});
    }
    part.lifecycles.front().file = search_.save(lifecycle, *subject.tensor);
    // The shrunk case stands in for the one that it came from.
    --progress_.tally.failed;
    --progress_.tally.cases;
    add_cases(found_, std::move(part));
  }

  void conclude(Run& run) {
    for (auto& [symptom, specimen] : unstable_) {
      keep(std::move(specimen));
      if (settings_.is_interrupted()) ++unexamined_;
    }
    run.targets = {summary_of(launch_, target_, pool_)};
    if (search_.fails_allocations && !failed_an_allocation_) {
      run.targets.front().lacks.emplace_back(
          "failing allocations: no import or export was seen to call malloc");
    }
    if (!accepted_ && !settings_.is_interrupted()) {
      run.targets.front().error =
          "it accepted none of the generated tensors; `run` shows its reasons";
    }
    add_cases(run, std::move(found_));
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
  Run found_;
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
  Run run = empty_run(catalogue, settings);
  Explorer(launch, settings, search).explore(run);
  run.interrupted = settings.is_interrupted();
  gather_findings(run);
  for (Finding& finding : run.findings) finding.trigger = trigger_of(run, finding);
  run.seconds = Seconds(Clock::now() - start).count();
  return run;
}

}  // namespace lifetime
