#include "harness/run/explore/shrinker.hpp"

#include "harness/run/explore/simplification.hpp"
#include "harness/run/plan/plan.hpp"

namespace lifetime {
namespace {

/// Growth may shrink to the missed release that is behind it.
bool shows(const Violation& violation, const Symptom& symptom) {
  return symptom_of(violation) == symptom ||
         (is_growth(symptom.first) && family_of(violation.rule) == Rule::missed_release);
}

}  // namespace

std::optional<Specimen> Shrinker::shrink(const Task& task, const Violation& violation) {
  const Symptom symptom = symptom_of(violation);
  // A fault that strikes now and then needs a loop to show again.
  const Case& subject = task.subject;
  const bool can_loop = loop_for(subject) != LoopLength::none;
  const Snapshot snapshot = is_sighted(violation) ? Snapshot::too : Snapshot::none;
  std::optional<Specimen> smallest =
      first_showing(symptom, {{subject, violation.in_loop ? task.loop : LoopLength::none, snapshot},
                              {subject, can_loop ? LoopLength::full : LoopLength::none}});
  while (smallest) {
    std::optional<Specimen> simpler = first_showing(symptom, simpler_tasks(smallest->task));
    if (!simpler) break;
    smallest = std::move(simpler);
  }
  return smallest;
}

std::optional<Specimen> Shrinker::first_showing(const Symptom& symptom, std::vector<Task> tasks) {
  std::optional<Specimen> found;
  std::size_t found_at = tasks.size();
  Round round{"", std::move(tasks), true};
  round.skips = [&](std::size_t index) { return index > found_at; };
  round.observed = [&](std::size_t index, const Observation& observation) {
    Specimen specimen{round.tasks[index], judge_trial(round.tasks[index].subject, observation)};
    std::erase_if(specimen.violations,
                  [&](const Violation& violation) { return !shows(violation, symptom); });
    if (specimen.violations.empty() || index > found_at) return;
    found = std::move(specimen);
    found_at = index;
  };
  executor_.run(round);
  return found;
}

std::vector<Task> Shrinker::simpler_tasks(const Task& task) {
  const Case& subject = task.subject;
  const Abilities& target = *subject.target;
  const Role role = role_of(*subject.lifecycle);
  const int entry = role == Role::consumer ? subject.importer : subject.exporter;
  std::vector<Task> tasks;
  for (Lifecycle& steps : simpler_lifecycles(*subject.lifecycle)) {
    const auto lifecycle = std::make_shared<Lifecycle>(std::move(steps));
    std::optional<Case> simpler = case_on(target, entry, lifecycle);
    if (!simpler) simpler = case_on(target, 0, lifecycle);
    if (!simpler || (has_verb(*lifecycle, Verb::view) && !contains(target.verbs, Verb::view)))
      continue;
    simpler->tensor = subject.tensor;
    simpler->arguments = subject.arguments;
    tasks.push_back({*simpler, task.loop, task.snapshot});
  }
  if (!changes_tensors_) return tasks;
  if (subject.arguments) {
    for (const Variation& variation : subject.arguments->variations) {
      std::vector<Variation> others = subject.arguments->variations;
      std::erase(others, variation);
      tasks.emplace_back(task).subject.arguments =
          std::make_shared<Arguments>(arguments_with(std::move(others)));
    }
    return tasks;
  }
  for (Tensor& tensor : simpler_tensors(*subject.tensor)) {
    if (role == Role::producer && !is_makeable(tensor)) continue;
    tasks.push_back(task);
    tasks.back().subject.tensor = &tensors_.emplace_back(std::move(tensor));
  }
  return tasks;
}

}  // namespace lifetime
