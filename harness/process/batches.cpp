#include "harness/process/batches.hpp"

#include <map>
#include <utility>

namespace lifetime {

std::deque<std::vector<std::size_t>> split_into_batches(const std::vector<Task>& tasks,
                                                        bool alone) {
  // Enough to make a fork's cost small, and few enough to keep the jobs evenly busy.
  const std::size_t most = alone ? 1 : 256;
  std::deque<std::vector<std::size_t>> batches;
  for (const bool exiting : {true, false}) {
    std::vector<std::size_t> batch;
    for (std::size_t index = 0; index < tasks.size(); ++index) {
      if (has_verb(*tasks[index].subject.lifecycle, Verb::exit) != exiting) continue;
      batch.push_back(index);
      if (batch.size() == most) batches.push_back(std::exchange(batch, {}));
    }
    if (!batch.empty()) batches.push_back(batch);
  }
  // Long loops first: a container that earlier cases have grown would hide its next leap.
  for (std::vector<std::size_t>& batch : batches) {
    std::ranges::stable_partition(
        batch, [&](std::size_t index) { return tasks[index].loop > LoopLength::screen; });
  }
  return batches;
}

Batch batch_of(const std::vector<Task>& tasks, const std::vector<std::size_t>& indices) {
  Batch batch;
  std::map<const Tensor*, std::size_t> tensors;
  std::map<const Lifecycle*, std::size_t> lifecycles;
  for (const std::size_t index : indices) {
    const Task& task = tasks[index];
    const Case& subject = task.subject;
    const auto [tensor, is_new_tensor] = tensors.try_emplace(subject.tensor, tensors.size());
    if (is_new_tensor) batch.tensors.push_back(*subject.tensor);
    const auto [lifecycle, is_new_lifecycle] =
        lifecycles.try_emplace(subject.lifecycle.get(), lifecycles.size());
    if (is_new_lifecycle) batch.lifecycles.push_back(step_texts(*subject.lifecycle));
    batch.jobs.push_back({subject.importer, subject.exporter, lifecycle->second, tensor->second,
                          task.loop, task.carrier_only, task.timed_turns});
  }
  return batch;
}

}  // namespace lifetime
