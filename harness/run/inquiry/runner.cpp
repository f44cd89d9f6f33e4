#include "harness/run/inquiry/runner.hpp"

#include "harness/run/executor/snapshot_executor.hpp"
#include "harness/run/inquiry/deep_round.hpp"
#include "harness/run/inquiry/inquiry.hpp"
#include "harness/run/inquiry/selection.hpp"
#include "harness/run/inquiry/self_test.hpp"
#include "harness/run/inquiry/summary.hpp"
#include "harness/run/plan/plan.hpp"

namespace lifetime {
namespace {

Catalogue catalogue_for(const Launch& launch, Catalogue catalogue) {
  if (!launch.tensors.empty()) catalogue.tensors = launch.tensors;
  return catalogue;
}

/// A loaded target and the cases that are selected for it.
class TargetCheck {
 public:
  TargetCheck(const Launch& launch, const Catalogue& catalogue, const Settings& settings,
              Selection* shared = nullptr)
      : launch_(launch),
        settings_(settings),
        catalogue_(catalogue_for(launch, catalogue)),
        pool_(launch, settings_, catalogue_.tensors),
        executor_(pool_) {
    const std::optional<Abilities> loaded = pool_.load();
    if (!loaded) return;
    abilities_ = *loaded;
    if (has_checks(abilities_) && !launch.tensors.empty())
      throw InputError("a check takes its arrays from its own examples; remove --tensor");
    plan_ = plan_cases(abilities_, catalogue_);
    Selection own(settings.filters);
    select_tasks(shared ? *shared : own);
  }

  std::vector<Task>& tasks() { return plan_.tasks; }

  /// The evidence on this target alone.
  Evidence run(bool keep_timelines) {
    missed_faults_ = test_tool(pool_, abilities_, launch_.under);
    Evidence own;
    own.frame.targets = {summary()};
    own.cases = run_first(executor_, plan_.tasks, keep_timelines);
    for (std::size_t index = 0; index < own.cases.size(); ++index) {
      const Case& subject = plan_.tasks[index].subject;
      if (!find_named(own.frame.tensors, subject.input_name()))
        own.frame.tensors.push_back(scenario_of_input(subject));
      if (!find_named(own.frame.lifecycles, subject.lifecycle->name))
        own.frame.lifecycles.push_back(scenario_of(*subject.lifecycle));
      if (plan_.tasks[index].is_extra) own.cases[index].first.result.facts.push_back(Fact::extra);
      if (!positions_.empty()) own.cases[index].first.result.position = positions_[index];
    }
    if (!settings_.debugger) blame_and_confirm({executor_, plan_.tasks, own});
    std::optional<Depth> depth;
    if (settings_.is_deep)
      depth = run_deep_round(pool_, plan_.tasks, catalogue_.tensors, own.cases);
    name_frames(own.cases, settings_.locate);
    // A meter may have gone off since.
    own.frame.targets = {summary()};
    own.frame.targets.front().depth = std::move(depth);
    return own;
  }

 private:
  void select_tasks(Selection& selection) {
    const Shard& shard = settings_.shard;
    Strings ids;
    for (const Task& task : plan_.tasks) ids.push_back(task.subject.id());
    const std::vector<bool> selected = selection.select(abilities_.name, ids);
    std::size_t next = 0;
    std::erase_if(plan_.tasks, [&](const Task& task) {
      const std::string& id = ids[next];
      if (!selected[next++]) return true;
      plan_hash_ += stable_hash(id + join(step_texts(*task.subject.lifecycle), ";") +
                                task.subject.describe_input());
      ++selected_;
      if (std::cmp_not_equal(stable_hash(id) % shard.count + 1, shard.index)) return true;
      if (shard.count > 1) positions_.push_back(selected_);
      return false;
    });
  }

  TargetSummary summary() const {
    TargetSummary summary = summary_of(launch_, abilities_, pool_, missed_faults_);
    summary.lacks.insert(summary.lacks.end(), plan_.lacks.begin(), plan_.lacks.end());
    summary.lifecycles = plan_.lifecycles;
    summary.plan = text("{:016x}", plan_hash_);
    if (settings_.shard.count > 1) summary.selected = selected_;
    return summary;
  }

  const Launch& launch_;
  const Settings& settings_;
  Catalogue catalogue_;
  Pool pool_;
  SnapshotExecutor executor_;
  Abilities abilities_;
  std::vector<Reason> missed_faults_;
  Plan plan_;
  std::uint64_t plan_hash_ = 0;
  std::int64_t selected_ = 0;
  /// In a shard: each task's place in the whole.
  std::vector<std::int64_t> positions_;
};

void add_target(Evidence& whole, Evidence part) {
  Run& run = whole.frame;
  TargetSummary& target = part.frame.targets.front();
  if (find_named(run.targets, target.name)) {
    throw InputError(
        text("two targets are named '{}'; check them in separate runs, or give each a `name` in a "
             "config",
             target.name));
  }
  run.targets.push_back(std::move(target));
  add_cases(whole, std::move(part));
}

void note_unmatched(Run& run, const Selection& selection, const Settings& settings) {
  // A pattern may be for a target that did not load.
  const bool have_all_loaded =
      !run.interrupted &&
      std::ranges::all_of(run.targets, &std::string::empty, &TargetSummary::error);
  if (settings.needs_every_filter && have_all_loaded) run.unmatched = selection.idle_patterns();
  if (!settings.needs_every_target) return;
  for (const Unmatched& idle : selection.idle_targets()) {
    if (std::ranges::count(run.unmatched, idle.target, &Unmatched::target) == 0)
      run.unmatched.push_back(idle);
  }
}

}  // namespace

Run check_targets(const std::vector<Launch>& launches, const Catalogue& catalogue,
                  const Settings& settings) {
  const auto start = std::chrono::steady_clock::now();
  Evidence evidence{empty_run(catalogue, settings)};
  Selection selection(settings.filters);
  for (const Launch& launch : launches) {
    if (settings.is_interrupted()) break;
    Settings own = settings;
    own.progress = [&](std::string_view activity, std::size_t done, std::size_t total) {
      settings.progress(text("{}: {}", launch.spec, activity), done, total);
    };
    try {
      add_target(evidence, TargetCheck(launch, catalogue, own, &selection).run(false));
    } catch (const CannotCheck& error) {
      evidence.frame.targets.push_back({.name = launch.spec, .error = error.what()});
    }
  }
  evidence.frame.interrupted = settings.is_interrupted();
  note_unmatched(evidence.frame, selection, settings);
  Run run = decide(std::move(evidence));
  run.seconds = Seconds(std::chrono::steady_clock::now() - start).count();
  return run;
}

Strings list_cases(const Launch& launch, const Catalogue& catalogue, const Settings& settings) {
  TargetCheck check(launch, catalogue, settings);
  Strings ids;
  for (const Task& task : check.tasks()) ids.push_back(task.subject.id());
  return ids;
}

Replay replay_case(const Launch& launch, const Catalogue& catalogue, const Settings& settings,
                   const std::string& case_id) {
  TargetCheck check(launch, catalogue, settings);
  Strings known;
  std::erase_if(check.tasks(),
                [&](const Task& task) { return known.emplace_back(task.subject.id()) != case_id; });
  if (check.tasks().empty() && !settings.is_interrupted()) {
    throw InputError(text("there is no case '{}'; {}", case_id, suggestion(case_id, known)));
  }
  for (Task& task : check.tasks()) {
    if (settings.debugger) task.loop = LoopLength::none;
    if (task.loop == LoopLength::screen) task.loop = LoopLength::full;
  }
  Evidence evidence{empty_run(catalogue, settings)};
  add_target(evidence, check.run(true));
  if (!evidence.cases.empty() &&
      contains(evidence.cases.front().first.result.facts, Fact::released_on_failure) &&
      !settings.debugger) {
    // Whether that is unclear depends on what other failures do.
    Settings siblings = settings;
    siblings.is_deep = false;
    siblings.filters = {case_id.substr(0, case_id.rfind('/')) + "/*"};
    Evidence others = TargetCheck(launch, catalogue, siblings).run(false);
    std::erase_if(others.cases, [](const CaseEvidence& known) {
      const CaseResult& other = known.first.result;
      return !other.violations.empty() || other.status != Status::refused ||
             !contains(other.facts, Fact::kept_on_failure);
    });
    add_cases(evidence, std::move(others));
  }
  evidence.frame.interrupted = settings.is_interrupted();
  Run run = decide(std::move(evidence));
  if (run.cases.empty()) return {std::move(run)};
  run.cases.resize(1);
  const Case& subject = check.tasks().front().subject;
  const auto id_in = [](const std::vector<Entry>& entries, int index) {
    return index == no_entry ? "" : id_of(entries[index]);
  };
  return {std::move(run),
          subject.tensor ? *subject.tensor : Tensor{},
          subject.arguments ? *subject.arguments : Arguments{},
          *subject.lifecycle,
          id_in(subject.target->importers, subject.importer),
          id_in(subject.target->exporters, subject.exporter)};
}

}  // namespace lifetime
