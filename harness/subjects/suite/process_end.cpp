#include "harness/subjects/suite/process_end.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

#include "harness/hosts/python/snapshot/border.hpp"
#include "harness/meters/snapshot/fault_guard.hpp"
#include "harness/meters/snapshot/fork.hpp"
#include "harness/meters/snapshot/origins.hpp"
#include "harness/meters/snapshot/redirection.hpp"
#include "harness/meters/stack_trace.hpp"

namespace lifetime::snapshot {
namespace {

constexpr std::array ending_signals{SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTERM, SIGHUP};

/// Not on the stack, which may be the small one for signals.
struct Watch {
  std::atomic<SuiteObserver*> observer = nullptr;
  int judge = -1;
  pid_t process = 0;
  std::array<struct sigaction, NSIG> previous{};
  StackTrace stack;
  StackText frames{};
  Address original_exit = 0;
  Address original_quick_exit = 0;
};
constinit Watch end_watch;

bool is_interruption(int signal) { return signal == SIGTERM || signal == SIGHUP; }

void wait_for_judge() {
  constexpr int most_milliseconds = 60'000;
  if (end_watch.judge < 0 || shutdown(end_watch.judge, SHUT_WR) != 0) return;
  pollfd closing{end_watch.judge, POLLRDHUP, 0};
  poll(&closing, 1, most_milliseconds);
}

void record_end(Sight kind, int number) {
  // A child of vfork has this memory too.
  SuiteObserver* observer =
      getpid() == end_watch.process ? end_watch.observer.exchange(nullptr) : nullptr;
  if (!observer) return;
  const struct {
    SuiteObserver& observer;
    Sight kind;
    int number;
    std::uint32_t call;
  } end{*observer, kind, number, this_thread.call};
  const bool is_interrupted = kind == Sight::signalled && is_interruption(number);
  if (!is_interrupted) survives([] { end_watch.stack = capture_stack(); });
  run_in_fork([&end, is_interrupted] {
    Sighting how{.kind = end.kind,
                 .function = end.call == 0 ? "" : function_numbered(end.call).name,
                 .count = end.number};
    Strings frames = split(locate_frames(end_watch.stack, end_watch.frames), '\n');
    std::erase(frames, "");
    how.stacks.push_back({"crash", std::move(frames)});
    end.observer.note_end(how, is_interrupted);
  });
  wait_for_judge();
}

void on_ending_signal(int signal) {
  if (!is_interruption(signal)) leave_risky_code();
  record_end(Sight::signalled, signal);
  sigaction(signal, &end_watch.previous[signal], nullptr);
  raise(signal);
}

void hooked_exit(int status) {
  record_end(Sight::exited, status);
  std::bit_cast<void (*)(int)>(end_watch.original_exit)(status);
}

void hooked_quick_exit(int status) {
  record_end(Sight::exited, status);
  std::bit_cast<void (*)(int)>(end_watch.original_quick_exit)(status);
}

}  // namespace

void watch_for_end(SuiteObserver& observer, int judge) {
  if (end_watch.original_exit == 0) {
    redirect(std::array{Redirection{"exit", address_of(hooked_exit), &end_watch.original_exit},
                        Redirection{"_exit", address_of(hooked_quick_exit),
                                    &end_watch.original_quick_exit}},
             Sweep::globals);
  }
  end_watch.judge = judge;
  end_watch.process = getpid();
  end_watch.observer = &observer;
  struct sigaction own{};
  own.sa_handler = on_ending_signal;
  own.sa_flags = SA_ONSTACK | SA_NODEFER;
  for (const int signal : ending_signals) {
    struct sigaction& previous = end_watch.previous[signal];
    sigaction(signal, nullptr, &previous);
    // The interpreter's handler for a crash only prints. Any other may let the process live on.
    if (previous.sa_handler == SIG_DFL ||
        (!is_interruption(signal) && is_host_code(address_of(previous.sa_handler))))
      sigaction(signal, &own, nullptr);
  }
}

void stop_watching_for_end() {
  end_watch.observer = nullptr;
  for (const int signal : ending_signals) {
    struct sigaction current{};
    sigaction(signal, nullptr, &current);
    if (current.sa_handler == on_ending_signal)
      sigaction(signal, &end_watch.previous[signal], nullptr);
  }
}

}  // namespace lifetime::snapshot
