#pragma once

#include <sys/types.h>

#include <functional>
#include <vector>

#include "harness/meters/snapshot/observed.hpp"

namespace lifetime::snapshot {

/// Runs `work` in a copy of the process, on a stack of its own, and waits for it. Unlike with
/// fork(), no handler of the program's runs and it gets no SIGCHLD. False if the copy did not
/// finish. A signal handler may call it.
///
/// A copy has no other thread's registers. So the `paused` threads wait in a signal handler while
/// it is made, which puts their registers on their stacks.
bool run_in_fork(const std::function<void()>& work, const std::vector<int>& paused = {});

/// The same without waiting, and the copy may outlive the process. Negative if there is none.
pid_t start_in_fork(const std::function<void()>& work, const std::vector<int>& paused = {});

/// In such a copy: its own stack.
Range stack_of_the_fork();

/// The ids of all threads but the caller.
std::vector<int> other_threads();

}  // namespace lifetime::snapshot
