#pragma once

#include <functional>

#include "harness/model/observation.hpp"
#include "harness/model/task.hpp"

namespace lifetime {

using SweepObserver = std::function<void(std::size_t task, const Observation&)>;

/// Legal tensors of every kind, the same for the same seed.
std::vector<Tensor> generate_tensors(std::uint64_t seed);

/// Makes cases that the target can run. Each depends only on the seed and its number.
class Generator {
 public:
  /// The target's worker was told of `tensors`. Both must outlive the cases. Throws CannotCheck if
  /// no entry takes any of the tensors.
  Generator(const Abilities& target, const std::vector<Tensor>& tensors, std::uint64_t seed);

  Task generate(std::int64_t number) const;

  /// Fails the first allocation of each entry's import or export, then the second, until none makes
  /// so many. `run_alone` runs the tasks for one number.
  void sweep_allocations(
      const std::function<void(std::vector<Task>, int, const SweepObserver&)>& run_alone) const;

 private:
  /// An entry that cases can be named after, with all that it can be asked for.
  struct Start {
    Role role;
    int entry;
    const Entry* importer;
    const Entry* exporter;
    /// Each has only its input.
    std::vector<Case> inputs;
  };

  std::vector<Task> failing_at(int allocation) const;
  void add_starts(Role role, const std::vector<Tensor>& tensors);
  Task task_of(const Start& start, const Strings& steps, const Case& input, bool looped) const;

  const Abilities& target_;
  std::uint64_t seed_;
  std::vector<Start> starts_;
};

}  // namespace lifetime
