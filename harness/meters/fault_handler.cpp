#include "harness/meters/fault_handler.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cerrno>
#include <csignal>
#include <ctime>

#include "harness/meters/guard_pages.hpp"
#include "harness/meters/recorder.hpp"
#include "harness/meters/safe_memory.hpp"
#include "harness/meters/signal_stack.hpp"

namespace lifetime {
namespace {

constexpr std::array fatal_signals{SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL};
std::array<struct sigaction, NSIG> displaced;

// Static TLS, since the first use of dynamic TLS allocates.
[[gnu::tls_model("initial-exec")]] thread_local bool passing_on = false;

struct ManagedRuntime {
  std::array<struct sigaction, NSIG> handlers;
  const void* module;
  pthread_t stepping_thread;
};
std::optional<ManagedRuntime> runtime;

void die_of(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

/// A JVM that is asked for its frames may wait for a lock that the dying code holds.
void die_soon_of(int signal) {
  std::signal(signal, SIG_DFL);
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = signal;
  int timer = 0;
  const itimerspec delay{.it_value = {.tv_sec = 1}};
  // Older C libraries allocate in their wrapper.
  if (syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0)
    syscall(SYS_timer_settime, timer, 0, &delay, nullptr);
}

void pass_on(int signal, siginfo_t* info, void* context) {
  const struct sigaction& next = displaced[signal];
  // A handler that once displaced this one passes the signal back.
  if (passing_on || next.sa_handler == SIG_DFL || next.sa_handler == SIG_IGN) {
    die_of(signal);
    return;
  }
  passing_on = true;
  if ((next.sa_flags & SA_SIGINFO) != 0) {
    next.sa_sigaction(signal, info, context);
  } else {
    next.sa_handler(signal);
  }
  passing_on = false;
}

/// After a call through a bad pointer there is no code to unwind from, so the stack is taken as if
/// that call had returned.
void record_signal(int signal, const siginfo_t& info, ucontext_t& context) {
  const mcontext_t interrupted = context.uc_mcontext;
  const auto address = reinterpret_cast<std::intptr_t>(info.si_addr);
#ifdef __x86_64__
  auto& registers = context.uc_mcontext.gregs;
  if (signal == SIGSEGV && registers[REG_RIP] == address) {
    registers[REG_RIP] = peek(std::bit_cast<const greg_t*>(registers[REG_RSP])).value_or(1) - 1;
    registers[REG_RSP] += sizeof(greg_t);
  }
#elif defined(__aarch64__)
  if (signal == SIGSEGV && interrupted.pc == static_cast<std::uintptr_t>(address)) {
    context.uc_mcontext.pc = interrupted.regs[30] - 4;
  }
#endif
  record_with_stack(journal().progress().job, {.kind = EventKind::signalled, .value = signal});
  context.uc_mcontext = interrupted;
}

/// Null for generated code.
const void* module_of(const void* code) {
  Dl_info found{};
  return dladdr(code, &found) != 0 ? found.dli_fbase : nullptr;
}

const void* interrupted_code(const ucontext_t& context) {
#ifdef __aarch64__
  return std::bit_cast<const void*>(context.uc_mcontext.pc);
#else
  return std::bit_cast<const void*>(context.uc_mcontext.gregs[REG_RIP]);
#endif
}

/// The runtime's handler may never return, so nothing here waits for it to. If it cannot mend the
/// fault it aborts, and that is recorded.
void share_signal(const ManagedRuntime& with, int signal, siginfo_t* info, ucontext_t& context) {
  // The runner asks where a step hangs, and the first thread need not be the one that runs it.
  if (info->si_code == SI_USER && pthread_equal(pthread_self(), with.stepping_thread) == 0) {
    pthread_kill(with.stepping_thread, signal);
    return;
  }
  const struct sigaction& handler = with.handlers[signal];
  if (info->si_code > 0 && (handler.sa_flags & SA_SIGINFO) != 0) {
    const void* module = module_of(interrupted_code(context));
    if (!module || module == with.module) {
      handler.sa_sigaction(signal, info, &context);
      return;
    }
  }
  die_soon_of(signal);
  record_signal(signal, *info, context);
  die_of(signal);
}

void on_fatal_signal(int signal, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  const bool was_touch = signal == SIGSEGV && info->si_code > 0 && absorb_touch(info->si_addr);
  if (!was_touch && runtime) {
    share_signal(*runtime, signal, info, *static_cast<ucontext_t*>(context));
  } else if (!was_touch) {
    if (!passing_on) record_signal(signal, *info, *static_cast<ucontext_t*>(context));
    pass_on(signal, info, context);
  }
  errno = saved_errno;
}

}  // namespace

void install_fault_handler() {
  provide_signal_stack();
  struct sigaction ours{};
  ours.sa_sigaction = on_fatal_signal;
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (const int signal : fatal_signals) {
    if (runtime) {
      // Its handlers count on the stack and the mask that they asked for.
      const struct sigaction& theirs = runtime->handlers[signal];
      ours.sa_flags = SA_SIGINFO | SA_NODEFER | (theirs.sa_flags & (SA_ONSTACK | SA_RESTART));
      ours.sa_mask = theirs.sa_mask;
    }
    struct sigaction previous{};
    sigaction(signal, &ours, &previous);
    if (previous.sa_sigaction != on_fatal_signal) displaced[signal] = previous;
  }
}

void share_signals_with_runtime() {
  ManagedRuntime found{.stepping_thread = pthread_self()};
  for (const int signal : fatal_signals) sigaction(signal, nullptr, &found.handlers[signal]);
  found.module = module_of(reinterpret_cast<const void*>(found.handlers[SIGSEGV].sa_sigaction));
  runtime = found;
}

}  // namespace lifetime
