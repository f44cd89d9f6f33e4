#include "harness/meters/snapshot/fork.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>

#include "harness/meters/snapshot/fault_guard.hpp"
#include "harness/meters/snapshot/memory_map.hpp"

namespace lifetime::snapshot {
namespace {

constinit Range fork_stack;

[[noreturn]] void end_fork(int status) {
  for (;;) syscall(SYS_exit_group, status);
}

void on_fault_in_fork(int) {
  leave_risky_code();
  end_fork(1);
}

int begin_fork(void* work) {
  constexpr rlim_t most_seconds = 300;
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  heap_lock.unlock();
  records_lock.unlock();
  is_observing = false;
  current_period = nobodys;
  this_thread = {};
  sigset_t faults;
  sigemptyset(&faults);
  struct sigaction action{};
  action.sa_handler = on_fault_in_fork;
  action.sa_flags = SA_NODEFER;
  for (const int fault : {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE}) {
    sigaction(fault, &action, nullptr);
    sigaddset(&faults, fault);
  }
  sigaddset(&faults, SIGALRM);
  sigprocmask(SIG_UNBLOCK, &faults, nullptr);
  // It may meet a lock that another thread held.
  signal(SIGALRM, SIG_DFL);
  alarm(most_seconds);
  try {
    (*static_cast<const std::function<void()>*>(work))();
  } catch (const std::exception&) {
    end_fork(1);
  }
  end_fork(0);
}

/// The thread that holds it may be the one that has crashed.
bool lock_patiently(SpinLock& lock) {
  for (int tries = 0; tries < 20'000; ++tries) {
    if (lock.try_lock()) return true;
    usleep(100);
  }
  return false;
}

constexpr int pause_signal = SIGURG;
constinit std::atomic<bool> is_pausing = false;
constinit std::atomic<std::size_t> paused_count = 0;

void on_pause(int) {
  const int before = errno;
  ++paused_count;
  while (is_pausing) usleep(200);
  errno = before;
}

/// A thread that blocks the signal goes on, and so do all if the program has a use for it.
void pause_threads(const std::vector<int>& threads) {
  struct sigaction action{};
  sigaction(pause_signal, nullptr, &action);
  if (threads.empty() || (action.sa_handler != SIG_DFL && action.sa_handler != on_pause)) return;
  // It stays, for a signal that is still on its way. Like the default, it then does nothing.
  action.sa_handler = on_pause;
  action.sa_flags = SA_RESTART;
  sigaction(pause_signal, &action, nullptr);
  paused_count = 0;
  is_pausing = true;
  for (const int thread : threads) syscall(SYS_tgkill, getpid(), thread, pause_signal);
  for (int waits = 0; waits < 200 && paused_count < threads.size(); ++waits) usleep(100);
}

}  // namespace

pid_t start_in_fork(const std::function<void()>& work, const std::vector<int>& paused) {
  constexpr std::size_t stack_size = std::size_t{4} << 20;
  const auto stack = static_cast<Address>(syscall(SYS_mmap, 0L, stack_size, PROT_READ | PROT_WRITE,
                                                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L));
  if (stack == UINTPTR_MAX) return -1;
  fork_stack = {stack, stack + stack_size};
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const bool has_records = lock_patiently(records_lock);
  const bool has_heap = lock_patiently(heap_lock);
  pause_threads(paused);
  const pid_t child =
      clone(begin_fork, &at<char>(fork_stack.end), 0, const_cast<std::function<void()>*>(&work));
  if (has_heap) heap_lock.unlock();
  if (has_records) records_lock.unlock();
  is_pausing = false;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  unmap({stack, stack + stack_size});
  return child;
}

bool run_in_fork(const std::function<void()>& work, const std::vector<int>& paused) {
  const pid_t child = start_in_fork(
      [&work] {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        work();
      },
      paused);
  int status = -1;
  while (child > 0 && waitpid(child, &status, __WCLONE) < 0 && errno == EINTR) {
  }
  return status == 0;
}

Range stack_of_the_fork() { return fork_stack; }

std::vector<int> other_threads() {
  std::vector<int> threads;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task", ignored))
    threads.push_back(std::stoi(entry.path().filename()));
  std::erase(threads, syscall(SYS_gettid));
  return threads;
}

}  // namespace lifetime::snapshot
