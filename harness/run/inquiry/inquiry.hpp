#pragma once

#include "harness/judge/decide.hpp"
#include "harness/run/executor/executor.hpp"

namespace lifetime {

/// Tasks, and the evidence on each of them in the same order.
struct Inquiry {
  Executor& executor;
  const std::vector<Task>& tasks;
  Evidence& evidence;
};

/// Runs each task once. Those that an interruption or a run of hangs keeps from running are
/// skipped.
std::vector<CaseEvidence> run_first(Executor& executor, const std::vector<Task>& tasks,
                                    bool keep_timelines = false);

/// Blames and confirms, until every candidate that stands has been followed as far as it can be.
void blame_and_confirm(const Inquiry& inquiry);

}  // namespace lifetime
