#include "harness/inquiry/runner.hpp"

#include <fnmatch.h>

#include "harness/inquiry/blame.hpp"
#include "harness/inquiry/confirmation.hpp"
#include "harness/inquiry/hang_filter.hpp"
#include "harness/inquiry/summary.hpp"
#include "harness/judge/findings.hpp"
#include "harness/plan/plan.hpp"

namespace lifetime {
namespace {

Catalogue catalogue_for(const Launch& launch, Catalogue catalogue) {
  if (!launch.tensors.empty()) catalogue.tensors = launch.tensors;
  return catalogue;
}

/// A loaded target and the cases that are selected for it.
class TargetCheck {
 public:
  TargetCheck(const Launch& launch, const Catalogue& catalogue, const Settings& settings)
      : launch_(launch),
        settings_(settings),
        catalogue_(catalogue_for(launch, catalogue)),
        pool_(launch, settings_, catalogue_.tensors) {
    const std::optional<Abilities> loaded = pool_.load();
    if (!loaded) return;
    abilities_ = *loaded;
    plan_ = plan_cases(abilities_, catalogue_);
    select_tasks();
  }

  std::vector<Task>& tasks() { return plan_.tasks; }

  /// A run of this target alone, without findings.
  Run run(bool keep_timelines) {
    std::vector<Verdict> verdicts = run_cases(keep_timelines);
    if (!settings_.debugger) assign_blame(pool_, plan_.tasks, verdicts);
    Run own{.targets = {summary()}};
    for (std::size_t index = 0; index < verdicts.size(); ++index) {
      const Case& subject = plan_.tasks[index].subject;
      if (!find_named(own.tensors, subject.tensor->name)) {
        own.tensors.push_back(scenario_of(*subject.tensor));
      }
      if (!find_named(own.lifecycles, subject.lifecycle->name)) {
        own.lifecycles.push_back(scenario_of(*subject.lifecycle));
      }
      own.cases.push_back(std::move(verdicts[index].result));
      if (!positions_.empty()) own.cases.back().position = positions_[index];
    }
    if (!settings_.debugger) confirm_findings(pool_, plan_.tasks, own);
    // A meter may have gone off since.
    own.targets = {summary()};
    return own;
  }

 private:
  bool is_selected(const std::string& id) const {
    return settings_.filters.empty() || std::ranges::any_of(settings_.filters, [&](auto& glob) {
             return fnmatch(glob.c_str(), id.c_str(), 0) == 0;
           });
  }

  void select_tasks() {
    const Shard& shard = settings_.shard;
    std::int64_t position = 0;
    std::erase_if(plan_.tasks, [&](const Task& task) {
      const std::string id = task.subject.id();
      if (!is_selected(id)) return true;
      plan_hash_ += stable_hash(id + join(step_texts(*task.subject.lifecycle), ";") +
                                describe(*task.subject.tensor));
      ++position;
      if (std::cmp_not_equal(stable_hash(id) % shard.count + 1, shard.index)) return true;
      if (shard.count > 1) positions_.push_back(position);
      return false;
    });
  }

  std::vector<Verdict> run_cases(bool keep_timelines) {
    std::vector<Verdict> verdicts;
    verdicts.reserve(plan_.tasks.size());
    for (const Task& task : plan_.tasks) {
      verdicts.push_back({skipped_case(task.subject, "the run was interrupted")});
    }
    HangFilter hangs;
    Round round{"running cases", plan_.tasks};
    round.observed = [&](std::size_t index, const Observation& observation) {
      const Case& subject = plan_.tasks[index].subject;
      verdicts[index] = judge_case(subject, observation, keep_timelines);
      hangs.add(subject, verdicts[index].result);
    };
    round.skips = [&](std::size_t index) {
      const std::string reason = hangs.reason_to_skip(plan_.tasks[index].subject);
      if (reason.empty()) return false;
      verdicts[index].result.reason = reason;
      verdicts[index].result.facts = {Fact::like_a_hang};
      return true;
    };
    pool_.run(round);
    return verdicts;
  }

  TargetSummary summary() const {
    TargetSummary summary = summary_of(launch_, abilities_, pool_);
    summary.lacks.insert(summary.lacks.end(), plan_.lacks.begin(), plan_.lacks.end());
    summary.lifecycles = plan_.lifecycles;
    summary.plan = text("{:016x}", plan_hash_);
    return summary;
  }

  const Launch& launch_;
  const Settings& settings_;
  Catalogue catalogue_;
  Pool pool_;
  Abilities abilities_;
  Plan plan_;
  std::uint64_t plan_hash_ = 0;
  /// In a shard: each task's place in the whole.
  std::vector<std::int64_t> positions_;
};

void add_target(Run& run, Run part) {
  TargetSummary& target = part.targets.front();
  if (find_named(run.targets, target.name)) {
    throw InputError(
        text("two targets are named '{}'; check them in separate runs, or give each a `name` in a "
             "config",
             target.name));
  }
  run.targets.push_back(std::move(target));
  add_cases(run, std::move(part));
}

}  // namespace

Run check_targets(const std::vector<Launch>& launches, const Catalogue& catalogue,
                  const Settings& settings) {
  const auto start = std::chrono::steady_clock::now();
  Run run = empty_run(catalogue, settings);
  for (const Launch& launch : launches) {
    if (settings.is_interrupted()) break;
    Settings own = settings;
    own.progress = [&](std::string_view activity, std::size_t done, std::size_t total) {
      settings.progress(text("{}: {}", launch.spec, activity), done, total);
    };
    try {
      add_target(run, TargetCheck(launch, catalogue, own).run(false));
    } catch (const CannotCheck& error) {
      run.targets.push_back({.name = launch.spec, .error = error.what()});
    }
  }
  run.interrupted = settings.is_interrupted();
  gather_findings(run);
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
  Run run = empty_run(catalogue, settings);
  add_target(run, check.run(true));
  if (!run.cases.empty() && contains(run.cases.front().facts, Fact::released_on_failure) &&
      !settings.debugger) {
    // Whether that is unclear depends on what other failures do.
    Settings siblings = settings;
    siblings.filters = {case_id.substr(0, case_id.rfind('/')) + "/*"};
    Run others = TargetCheck(launch, catalogue, siblings).run(false);
    std::erase_if(others.cases, [](const CaseResult& other) {
      return other.status != Status::refused || !contains(other.facts, Fact::kept_on_failure);
    });
    add_cases(run, std::move(others));
  }
  run.interrupted = settings.is_interrupted();
  gather_findings(run);
  if (run.cases.empty()) return {std::move(run)};
  run.cases.resize(1);
  const Case& subject = check.tasks().front().subject;
  const auto id_in = [](const std::vector<Entry>& entries, int index) {
    return index == no_entry ? "" : id_of(entries[index]);
  };
  return {std::move(run), *subject.tensor, step_texts(*subject.lifecycle),
          id_in(subject.target->importers, subject.importer),
          id_in(subject.target->exporters, subject.exporter)};
}

}  // namespace lifetime
