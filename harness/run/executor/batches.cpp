#include "harness/run/executor/batches.hpp"

#include <map>
#include <span>
#include <tuple>

namespace lifetime {
namespace {

/// Enough to make a fork's cost small, and few enough to keep the jobs evenly busy.
constexpr std::size_t largest_batch = 256;

}  // namespace

std::deque<std::vector<std::size_t>> split_evenly(std::size_t tasks, std::size_t workers) {
  const std::size_t size = std::min(largest_batch, (tasks + workers - 1) / workers);
  std::deque<std::vector<std::size_t>> batches;
  for (std::size_t index = 0; index < tasks; ++index) {
    if (index % size == 0) batches.emplace_back();
    batches.back().push_back(index);
  }
  return batches;
}

std::deque<std::vector<std::size_t>> split_into_batches(const std::vector<Task>& tasks, bool alone,
                                                        bool forks) {
  const std::size_t most = alone ? 1 : largest_batch;
  std::deque<std::vector<std::size_t>> batches;
  const auto company_of = [&](const Task& task) {
    const Case& subject = task.subject;
    // Where a process is cheap, no check has to run in what another has left behind.
    const int check = forks && subject.tensor->stands_for_arguments ? subject.importer : no_entry;
    return std::tuple(!has_verb(*subject.lifecycle, Verb::exit), subject.has_illegal_input(),
                      subject.may_corrupt(), check);
  };
  // Those that exit come first, since a shutdown is slow.
  std::map<std::tuple<bool, bool, bool, int>, std::vector<std::size_t>> companies;
  for (std::size_t index = 0; index < tasks.size(); ++index)
    companies[company_of(tasks[index])].push_back(index);
  for (const auto& [company, indices] : companies) {
    // Illegal input has a process to itself, unless that costs a whole load of the target. Other
    // cases that may corrupt one share it, and the inquiry runs again those that fail in it.
    const std::size_t size = std::get<1>(company) && forks ? 1 : most;
    for (std::size_t first = 0; first < indices.size(); first += size) {
      const auto part = std::span(indices).subspan(first, std::min(size, indices.size() - first));
      batches.emplace_back(part.begin(), part.end());
    }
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
                          task.loop, task.carrier_only, task.timed_turns, task.drill});
  }
  return batch;
}

}  // namespace lifetime
