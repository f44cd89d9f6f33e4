#pragma once

#include <deque>

#include "harness/judge/decide.hpp"
#include "harness/judge/trial.hpp"
#include "harness/run/executor/executor.hpp"

namespace lifetime {

/// A kind of failure, whichever function is to blame.
using Symptom = std::pair<Rule, Severity>;

inline Symptom symptom_of(const Violation& violation) {
  return {family_of(violation.rule), violation.severity};
}

/// A failing case.
struct Specimen {
  Task task;
  Trial trial;
  /// Those of its violations that are no symptoms.
  std::vector<Violation> violations = violations_in({trial});
};

/// Makes a failing case as small as it can be while it fails in the same way.
class Shrinker {
 public:
  /// The user's own tensors may be all that a target takes, and then stay as they are.
  Shrinker(Executor& executor, bool changes_tensors)
      : executor_(executor), changes_tensors_(changes_tensors) {}

  /// Empty if the case does not fail again alone. The result may point into this object.
  std::optional<Specimen> shrink(const Task& task, const Violation& violation);

 private:
  /// The first of the tasks that shows the symptom, each alone in a fresh process.
  std::optional<Specimen> first_showing(const Symptom& symptom, std::vector<Task> tasks);
  std::vector<Task> simpler_tasks(const Task& task);

  Executor& executor_;
  bool changes_tensors_;
  std::deque<Tensor> tensors_;
};

}  // namespace lifetime
