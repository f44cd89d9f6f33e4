#include "harness/run/executor/process.hpp"

#include <fcntl.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "harness/model/escaping.hpp"

namespace lifetime {
namespace {

constexpr int preload_descriptor = channel_descriptor + 1;
constexpr int first_spare_descriptor = tool_descriptor + 1;

/// Returns the end to write to.
Descriptor open_pipe(Descriptor& read_end) {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  read_end = Descriptor(ends[0]);
  fcntl(read_end.number(), F_SETFL, O_NONBLOCK);
  return Descriptor(ends[1]);
}

void drain(Descriptor& pipe, const std::function<void(std::string_view)>& take) {
  // Bounded, so that a target that floods its output cannot keep the runner here.
  constexpr int most_reads = 16;
  std::array<char, 65536> chunk;
  for (int i = 0; i < most_reads && pipe; ++i) {
    const ssize_t count = read(pipe.number(), chunk.data(), chunk.size());
    if (count == 0) pipe = Descriptor();
    if (count <= 0) break;
    take({chunk.data(), static_cast<std::size_t>(count)});
  }
}

/// Puts the library in front of the user's own preloads.
std::string preload_list(const std::string& library) {
  std::string list = library;
  // The loader splits its list at these, and knows no quoting.
  if (library.find_first_of(" :") != std::string::npos) {
    dup2(open(library.c_str(), O_RDONLY | O_CLOEXEC), preload_descriptor);
    list = text("/proc/self/fd/{}", preload_descriptor);
  }
  const char* users = std::getenv("LD_PRELOAD");
  return users ? text("{}:{}", list, users) : list;
}

Strings under_debugger(const Launch& launch, const Strings& worker) {
  Strings command{"gdb", "--quiet"};
  for (const std::string& order :
       {text("set exec-wrapper env LD_PRELOAD={}", shell_word(preload_list(launch.preload))),
        std::string("set breakpoint pending on"), std::string("break lifetime::release"),
        std::string("run")}) {
    command.insert(command.end(), {"-ex", order});
  }
  command.emplace_back("--args");
  command.insert(command.end(), worker.begin(), worker.end());
  return command;
}

/// The runner has one thread, so its forked child may allocate.
[[noreturn]] void become_worker(const Launch& launch, bool debugger, int output) {
  Strings command = launch.command;
  command.insert(command.end(), launch.target_words.begin(), launch.target_words.end());
  Strings environment = launch.environment;
  for (std::string& assignment : environment) putenv(assignment.data());
  if (debugger) {
    setenv("LIFETIME_CHECK_DEBUGGER", "1", 1);
    command = under_debugger(launch, command);
  } else {
    // In its own group, Ctrl-C reaches only the runner, which decides what to end.
    setpgid(0, 0);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    if (!launch.preload.empty()) setenv("LD_PRELOAD", preload_list(launch.preload).c_str(), 1);
  }
  std::fprintf(stderr, "%s\n", replace_process(command).c_str());
  _exit(127);
}

}  // namespace

Process::Process(const Launch& launch, bool debugger, int channel, int journal)
    : leads_group_(!debugger) {
  const Descriptor write_end = open_pipe(output_);
  const Descriptor tools_end = launch.under == Tool::none ? Descriptor() : open_pipe(tool_output_);
  const pid_t runner = getpid();
  id_ = checked(fork(), "start a worker");
  if (id_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != runner) _exit(1);
    // Each may sit on a number that the worker needs.
    const int moved_channel = fcntl(channel, F_DUPFD_CLOEXEC, first_spare_descriptor);
    const int moved_output = fcntl(write_end.number(), F_DUPFD_CLOEXEC, first_spare_descriptor);
    if (tools_end)
      dup2(fcntl(tools_end.number(), F_DUPFD_CLOEXEC, first_spare_descriptor), tool_descriptor);
    dup2(moved_channel, channel_descriptor);
    setenv(tool_variable, name_of(launch.under).c_str(), 1);
    // The sanitizers' shadow memory does not fit every random layout.
    if (launch.under != Tool::none) personality(ADDR_NO_RANDOMIZE);
    setenv(journal_variable, std::to_string(journal).c_str(), 1);
    become_worker(launch, debugger, moved_output);
  }
  if (leads_group_) setpgid(id_, id_);
}

Process::~Process() {
  // It has not been reaped, so its id and its group's are still ours.
  kill(leads_group_ ? -id_ : id_, SIGKILL);
  while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

std::optional<int> Process::status() {
  siginfo_t info{};
  if (!status_ && waitid(P_PID, id_, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid != 0) {
    status_ = info.si_code == CLD_EXITED ? W_EXITCODE(info.si_status, 0) : info.si_status;
  }
  return status_;
}

void Process::drain_output() {
  // A long backtrace often follows the line that says what went wrong.
  constexpr std::size_t first_kept = 400;
  constexpr std::size_t last_kept = 1600;
  drain(output_, [&](std::string_view chunk) {
    last_output_ += chunk;
    if (last_output_.size() > first_kept + last_kept) {
      last_output_.replace(first_kept, last_output_.size() - first_kept - last_kept, "\n...\n");
    }
  });
  drain(tool_output_, [&](std::string_view chunk) { tool_log_.feed(chunk); });
}

std::string describe_status(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return text("exited with status {}", WEXITSTATUS(wait_status));
  return "died of " + signal_text(WTERMSIG(wait_status));
}

std::string replace_process(Strings command) {
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  execvp(arguments.front(), arguments.data());
  return text("cannot run {}: {}", command.front(), std::strerror(errno));
}

std::string find_program(const std::string& name) {
  const char* path = std::getenv("PATH");
  const bool is_path = name.find('/') != std::string::npos;
  for (const std::string& folder : is_path ? Strings{""} : split(path ? path : "/usr/bin", ':')) {
    const std::filesystem::path program = std::filesystem::path(folder) / name;
    std::error_code ignored;
    if (access(program.c_str(), X_OK) == 0 && is_regular_file(program, ignored)) return program;
  }
  return "";
}

int checked(int result, std::string_view what) {
  if (result < 0) throw CannotCheck(text("cannot {}: {}", what, std::strerror(errno)));
  return result;
}

}  // namespace lifetime
