#include "harness/twins/walls.hpp"

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include <cerrno>
#include <cstddef>
#include <cstring>

#include "harness/meters/snapshot/fork.hpp"
#include "harness/run/wire/channel.hpp"
#include "harness/twins/inheritance.hpp"
#include "harness/twins/processor.hpp"

namespace lifetime::snapshot {
namespace {

// The oldest headers that the project builds with lack these.
constexpr int rseq_call = 334;
constexpr int clone3_call = 435;
constexpr int faccessat2_call = 439;

/// No descriptor leads outside any more, so these read files or concern only the process itself.
constexpr auto harmless_calls = std::to_array<int>({
    SYS_mprotect,
    SYS_mmap,
    SYS_munmap,
    SYS_mremap,
    SYS_brk,
    SYS_mincore,
    SYS_rt_sigreturn,
    SYS_rt_sigaction,
    SYS_sigaltstack,
    SYS_futex,
    SYS_membarrier,
    SYS_set_robust_list,
    rseq_call,
    SYS_exit,
    SYS_exit_group,
    SYS_restart_syscall,
    SYS_read,
    SYS_readv,
    SYS_pread64,
    SYS_lseek,
    SYS_close,
    SYS_dup,
    SYS_dup2,
    SYS_dup3,
    SYS_fstat,
    SYS_stat,
    SYS_lstat,
    SYS_newfstatat,
    SYS_statx,
    SYS_statfs,
    SYS_fstatfs,
    SYS_access,
    SYS_faccessat,
    faccessat2_call,
    SYS_readlink,
    SYS_readlinkat,
    SYS_getdents64,
    SYS_getcwd,
    SYS_chdir,
    SYS_pipe,
    SYS_pipe2,
    SYS_eventfd2,
    SYS_epoll_create1,
    SYS_memfd_create,
    SYS_poll,
    SYS_ppoll,
    SYS_select,
    SYS_pselect6,
    SYS_getpid,
    SYS_getppid,
    SYS_gettid,
    SYS_getuid,
    SYS_geteuid,
    SYS_getgid,
    SYS_getegid,
    SYS_uname,
    SYS_sysinfo,
    SYS_getrusage,
    SYS_getrlimit,
    SYS_times,
    SYS_getcpu,
    SYS_getrandom,
    SYS_clock_gettime,
    SYS_clock_getres,
    SYS_gettimeofday,
    SYS_time,
    SYS_nanosleep,
    SYS_clock_nanosleep,
    SYS_sched_yield,
    SYS_sched_getaffinity,
    SYS_process_vm_readv,
});

class Filter {
 public:
  Filter() {
    load(offsetof(seccomp_data, arch));
    add(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0));
    answer(SECCOMP_RET_TRAP);
    load(offsetof(seccomp_data, nr));
  }

  void on(int call, std::uint32_t action) {
    add(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<std::uint32_t>(call), 0, 1));
    answer(action);
  }

  /// `test` is BPF_JEQ or BPF_JSET, on the lower half of an argument.
  void on(int call, std::size_t argument, int test, std::uint32_t value,
          std::uint32_t action = SECCOMP_RET_ALLOW) {
    add(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<std::uint32_t>(call), 0, 4));
    load(offsetof(seccomp_data, args) + 8 * argument);
    add(BPF_JUMP(static_cast<std::uint16_t>(BPF_JMP | test | BPF_K), value, 0, 1));
    answer(action);
    load(offsetof(seccomp_data, nr));
  }

  /// All else is stopped, unless it is one of our own calls.
  bool install() {
    const Address own = address_of(&lifetime_own_call_return[0]);
    load(offsetof(seccomp_data, instruction_pointer));
    add(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<std::uint32_t>(own), 0, 3));
    load(offsetof(seccomp_data, instruction_pointer) + 4);
    add(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<std::uint32_t>(own >> 32U), 0, 1));
    answer(SECCOMP_RET_ALLOW);
    answer(SECCOMP_RET_TRAP);
    const sock_fprog program{static_cast<std::uint16_t>(steps_.size()), steps_.data()};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program) == 0;
  }

 private:
  void add(sock_filter step) { steps_.push_back(step); }
  void load(std::size_t offset) {
    add(BPF_STMT(BPF_LD | BPF_W | BPF_ABS, static_cast<std::uint32_t>(offset)));
  }
  void answer(std::uint32_t action) { add(BPF_STMT(BPF_RET | BPF_K, action)); }

  std::vector<sock_filter> steps_;
};

bool install_filter() {
  Filter filter;
  for (const int call : harmless_calls) filter.on(call, SECCOMP_RET_ALLOW);
  for (const int call : {SYS_write, SYS_writev}) {
    for (const int output : {STDOUT_FILENO, STDERR_FILENO}) filter.on(call, 0, BPF_JEQ, output);
  }
  for (const int command : {F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL})
    filter.on(SYS_fcntl, 1, BPF_JEQ, command);
  for (const int request : {TCGETS, TIOCGWINSZ, FIOCLEX, FIONCLEX})
    filter.on(SYS_ioctl, 1, BPF_JEQ, request);
  for (const int advice : {MADV_NORMAL, MADV_WILLNEED, MADV_DONTNEED, MADV_FREE, MADV_HUGEPAGE})
    filter.on(SYS_madvise, 2, BPF_JEQ, advice);
  filter.on(SYS_madvise, SECCOMP_RET_ERRNO | EINVAL);
  filter.on(SYS_prctl, 0, BPF_JEQ, PR_SET_NAME);
  filter.on(SYS_clone, 0, BPF_JSET, CLONE_THREAD);
  // Its flags cannot be read here, and libc then falls back to the other.
  filter.on(clone3_call, SECCOMP_RET_ERRNO | ENOSYS);
  return filter.install();
}

/// Opening a pipe or a device can have effects, even for reading.
std::optional<long> open_harmlessly(long folder, long path, long flags) {
  struct stat status{};
  if (const long error = lifetime_own_call(SYS_newfstatat, folder, path, as_argument(&status)))
    return (flags & O_CREAT) == 0 ? std::optional(error) : std::nullopt;
  const auto is_memory_device = [&](unsigned number) {
    return status.st_rdev == makedev(1, number);
  };
  const bool is_void =
      S_ISCHR(status.st_mode) && std::ranges::any_of(std::array{3U, 5U, 9U}, is_memory_device);
  const bool only_reads = (flags & (O_ACCMODE | O_CREAT | O_TRUNC)) == 0;
  if (!is_void && !(only_reads && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))))
    return std::nullopt;
  // Only its owner may leave a file's time as it is.
  const long opened = lifetime_own_call(SYS_openat, folder, path, flags | O_NOATIME);
  return opened == -EPERM ? lifetime_own_call(SYS_openat, folder, path, flags) : opened;
}

/// A fault that is blocked would end the process without a word.
long change_signal_mask(const Interrupted& thread) {
  std::uint64_t mask = 0;
  std::memcpy(&mask, &thread.blocked_signals(), sizeof mask);
  const std::uint64_t before = mask;
  if (const Address given = thread.argument(1)) {
    const long how = thread.argument(0);
    const auto signals = at<std::uint64_t>(given);
    mask = how == SIG_BLOCK ? mask | signals : how == SIG_UNBLOCK ? mask & ~signals : signals;
  }
  for (const int needed : {SIGSYS, SIGSEGV, SIGTRAP}) mask &= ~(std::uint64_t{1} << (needed - 1));
  std::memcpy(&thread.blocked_signals(), &mask, sizeof mask);
  if (const Address wanted = thread.argument(2)) at<std::uint64_t>(wanted) = before;
  return 0;
}

std::optional<long> result_of(int call, const Interrupted& thread) {
  const auto repeat_if = [&](bool is_harmless) -> std::optional<long> {
    if (!is_harmless) return std::nullopt;
    return lifetime_own_call(call, thread.argument(0), thread.argument(1), thread.argument(2),
                             thread.argument(3));
  };
  switch (call) {
    case SYS_open: return open_harmlessly(AT_FDCWD, thread.argument(0), thread.argument(1));
    case SYS_openat:
      return open_harmlessly(thread.argument(0), thread.argument(1), thread.argument(2));
    case SYS_rt_sigprocmask: return change_signal_mask(thread);
    case SYS_prlimit64: return repeat_if(thread.argument(2) == 0);
    case SYS_tgkill: return repeat_if(static_cast<pid_t>(thread.argument(0)) == getpid());
    default: return std::nullopt;
  }
}

}  // namespace

bool build_walls(int kept) {
  // With this size the kernel does not hand a core to a program either.
  const rlimit no_core{1, 1};
  setrlimit(RLIMIT_CORE, &no_core);
  return replace_descriptors(kept) && replace_shared_mappings() && install_filter();
}

bool absorb_system_call(const siginfo_t& info, void* context) {
  const Interrupted thread(context);
  const std::optional<long> result =
      info.si_arch == AUDIT_ARCH_X86_64 ? result_of(info.si_syscall, thread) : std::nullopt;
  if (result) thread.set_result(*result);
  return result.has_value();
}

std::string test_walls() {
  const Descriptor file(static_cast<int>(syscall(SYS_memfd_create, "lifetime-check", MFD_CLOEXEC)));
  const bool has_met_wall = run_in_fork([&] {
    std::signal(SIGSYS, [](int) { lifetime_own_call(SYS_exit_group, 0); });
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    if (build_walls(file.number())) syscall(SYS_write, file.number(), "x", 1);
    lifetime_own_call(SYS_exit_group, 1);
  });
  if (lseek(file.number(), 0, SEEK_END) != 0) return "the kernel has let a forbidden write pass";
  return has_met_wall ? "" : "seccomp, fork or /proc is not available here";
}

}  // namespace lifetime::snapshot
