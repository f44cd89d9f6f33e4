#pragma once

#include <deque>

#include "harness/model/task.hpp"
#include "harness/run/wire/protocol.hpp"

namespace lifetime {

/// Which tasks share a process, by index. Only snapshots are split by the number of workers, so
/// the findings do not depend on that.
std::deque<std::vector<std::size_t>> split_into_batches(const std::vector<Task>& tasks, bool alone,
                                                        bool forks, std::size_t workers);

Batch batch_of(const std::vector<Task>& tasks, const std::vector<std::size_t>& indices);

}  // namespace lifetime
