#pragma once

#include "harness/model/result.hpp"
#include "harness/run/executor/pool.hpp"

namespace lifetime {

struct Timing {
  Seconds time{};
  /// Those of the target's import or export, per exchange.
  double allocations = 0;
  /// Why the case cannot be timed, if it cannot.
  std::optional<Remark> obstacle;
};

/// Has a target's worker time an import and an export on each of its paths.
class Stopwatch {
 public:
  /// Throws CannotCheck if the target does not load.
  Stopwatch(Launch launch, Catalogue catalogue, const Settings& settings);

  const Abilities& target() const { return target_; }
  const std::vector<Task>& tasks() const { return tasks_; }

  Timing time(Task task, std::int64_t exchanges);

 private:
  Launch launch_;
  Catalogue catalogue_;
  Pool pool_;
  Abilities target_;
  std::vector<Task> tasks_;
};

}  // namespace lifetime
