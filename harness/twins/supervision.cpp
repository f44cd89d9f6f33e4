#include "harness/twins/supervision.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <ctime>

#include "harness/model/text.hpp"
#include "harness/run/wire/channel.hpp"
#include "harness/twins/processor.hpp"

namespace lifetime::snapshot {
namespace {

double cpu_seconds_of(pid_t process) {
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(process, &clock) == 0) clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

/// As opposed to waiting for a core.
bool is_sleeping(pid_t process) {
  const std::string path = text("/proc/{}/stat", process);
  const Descriptor file(static_cast<int>(
      lifetime_own_call(SYS_openat, AT_FDCWD, as_argument(path.c_str()), O_RDONLY)));
  std::array<char, 128> start{};
  const std::string_view line(
      start.data(), std::max<ssize_t>(read(file.number(), start.data(), start.size()), 0));
  return line.substr(line.rfind(')') + 1).starts_with(" S");
}

}  // namespace

double supervise(pid_t twin, pid_t parent, double most_seconds,
                 const std::atomic<bool>& is_scanning) {
  constexpr timespec tick{0, 50'000'000};
  constexpr int most_idle_ticks = 4;
  constexpr double seconds_for_a_scan = 120;
  const std::uint64_t only_children = std::uint64_t{1} << (SIGCHLD - 1);
  double seconds = 0;
  rusage usage{};
  for (int idle_ticks = 0;
       lifetime_own_call(SYS_wait4, twin, 0, WNOHANG, as_argument(&usage)) == 0;) {
    if (lifetime_own_call(SYS_rt_sigtimedwait, as_argument(&only_children), 0, as_argument(&tick),
                          sizeof only_children) > 0)
      continue;
    const double before = std::exchange(seconds, cpu_seconds_of(twin));
    idle_ticks = seconds - before < 0.002 && is_sleeping(twin) ? idle_ticks + 1 : 0;
    if (idle_ticks >= most_idle_ticks || getppid() != parent ||
        seconds > (is_scanning ? seconds_for_a_scan : most_seconds))
      lifetime_own_call(SYS_kill, twin, SIGKILL);
  }
  if (getppid() != parent) lifetime_own_call(SYS_exit_group, 1);
  const auto in_seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  };
  return in_seconds(usage.ru_utime) + in_seconds(usage.ru_stime);
}

void wait_for_end_of(int pipe) {
  // Another thread's fork may have a copy of that end.
  constexpr int most_milliseconds = 5000;
  pollfd closing{pipe, POLLIN, 0};
  poll(&closing, 1, most_milliseconds);
}

}  // namespace lifetime::snapshot
