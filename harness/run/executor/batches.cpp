#include "harness/run/executor/batches.hpp"

#include <map>
#include <span>

namespace lifetime {
namespace {

/// Enough to make a fork's cost small, and few enough to keep the jobs evenly busy.
constexpr std::size_t largest_batch = 512;
constexpr std::size_t largest_snapshot_batch = 8192;

}  // namespace

std::deque<std::vector<std::size_t>> split_into_batches(const std::vector<Task>& tasks, bool alone,
                                                        bool forks, std::size_t workers) {
  // In this order: snapshots and shutdowns are slow, and so is a batch that often has to restart.
  enum class Kind : std::uint8_t { snapshot, exit, plain, late_snapshot };
  struct Company {
    Kind kind;
    /// If not, the inquiry runs again, alone, those that fail in the process.
    bool is_harmless = false;
    int check = no_entry;
    auto operator<=>(const Company&) const = default;
  };
  const auto company_of = [&](const Task& task) -> Company {
    const Case& subject = task.subject;
    // A single worker gains nothing by that, and an interruption would find no case done.
    if (task.snapshot == Snapshot::only)
      return {workers > 1 ? Kind::snapshot : Kind::late_snapshot};
    // Where a process is cheap, no check has to run in what another has left behind.
    const int check = forks && has_checks(*subject.target) ? subject.importer : no_entry;
    return {has_verb(*subject.lifecycle, Verb::exit) ? Kind::exit : Kind::plain,
            !subject.may_corrupt(), check};
  };
  std::map<Company, std::vector<std::size_t>> companies;
  for (std::size_t index = 0; index < tasks.size(); ++index)
    companies[company_of(tasks[index])].push_back(index);
  const auto batch_size = [&](const Company& company, std::size_t count) -> std::size_t {
    if (alone) return 1;
    if (company.kind == Kind::exit || company.kind == Kind::plain) return largest_batch;
    // Each process has to scan the whole library twice, so there are as few as keep the pace.
    const std::size_t parts = companies.size() == 1 ? workers : (workers + 1) / 2;
    return std::min(largest_snapshot_batch, (count + parts - 1) / parts);
  };
  std::deque<std::vector<std::size_t>> batches;
  for (const auto& [company, indices] : companies) {
    const std::size_t size = batch_size(company, indices.size());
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
    if (is_new_tensor && subject.tensor) batch.tensors.push_back(*subject.tensor);
    const auto [lifecycle, is_new_lifecycle] =
        lifecycles.try_emplace(subject.lifecycle.get(), lifecycles.size());
    if (is_new_lifecycle) batch.lifecycles.push_back(step_texts(*subject.lifecycle));
    batch.jobs.push_back(
        {subject.importer, subject.exporter, lifecycle->second, tensor->second,
         subject.arguments ? subject.arguments->variations : std::vector<Variation>{}, task.loop,
         task.snapshot, task.carrier_only, task.timed_turns, task.self_test});
  }
  return batch;
}

}  // namespace lifetime
