#pragma once

#include <deque>

#include "harness/model/task.hpp"
#include "harness/run/wire/protocol.hpp"

namespace lifetime {

/// Which tasks share a process, by index. It does not depend on the number of jobs, so neither do
/// the findings.
std::deque<std::vector<std::size_t>> split_into_batches(const std::vector<Task>& tasks, bool alone,
                                                        bool forks);

/// For tasks whose process is dear to set up.
std::deque<std::vector<std::size_t>> split_evenly(std::size_t tasks, std::size_t workers);

Batch batch_of(const std::vector<Task>& tasks, const std::vector<std::size_t>& indices);

}  // namespace lifetime
