#pragma once

#include "harness/model/run.hpp"
#include "harness/model/task.hpp"

namespace lifetime {

struct Plan {
  std::vector<Task> tasks;
  /// The lifecycles that the target cannot run at all, each with the reason.
  std::vector<Reason> lacks;
  std::vector<PlannedLifecycle> lifecycles;
};

/// Crosses the catalogue with the target's entries. The tasks point into both arguments.
Plan plan_cases(const Abilities& target, const Catalogue& catalogue);

/// The entries that cases in that role are named after.
const std::vector<Entry>& entries_in_role(const Abilities& target, Role role);

/// The case of one such entry, without its tensor; empty if the entry cannot run the lifecycle.
std::optional<Case> case_on(const Abilities& target, int entry,
                            const std::shared_ptr<const Lifecycle>& lifecycle);

/// Whether the importer is given this tensor, which has to be one that its worker was told of.
bool is_offered(const Entry& importer, const Tensor& tensor);

bool can_be_looped(const Case& subject);
LoopLength loop_for(const Case& subject);
/// With the loop and the snapshot that the case can have.
Task task_for(const Case& subject);

/// Stands for whatever a `--make` function returns.
const Tensor& made_tensor();

}  // namespace lifetime
