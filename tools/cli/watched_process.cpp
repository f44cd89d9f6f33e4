#include "tools/cli/watched_process.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cstdlib>

#include "harness/model/errors.hpp"
#include "harness/run/executor/process.hpp"
#include "harness/run/wire/watch_journal.hpp"
#include "tools/cli/installation.hpp"

namespace lifetime {
namespace {

[[noreturn]] void answer_about_signals(int socket) {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) close(stream);
  for (char number = 0; read(socket, &number, 1) == 1;) {
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    const timespec at_once{};
    const char is_pending = sigtimedwait(&one, nullptr, &at_once) == number ? 1 : 0;
    ::send(socket, &is_pending, 1, MSG_NOSIGNAL);
  }
  _exit(0);
}

/// Behind the user's own preloads, whose allocator it takes over.
std::string preloads_with_meters() {
  std::string library = installed("liblifetime_check_snapshot.so");
  // The loader splits its list at these, and knows no quoting.
  if (library.find_first_of(" :") != std::string::npos)
    library = text("/proc/{}/fd/{}", getpid(), open(library.c_str(), O_RDONLY | O_CLOEXEC));
  const char* users = std::getenv("LD_PRELOAD");
  return users ? text("{}:{}", users, library) : library;
}

}  // namespace

WatchedProcess::WatchedProcess(Strings command, const std::string& journal_address) {
  const std::string preloads = preloads_with_meters();
  sigemptyset(&awaited_);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD}) {
    struct sigaction action{};
    // As under nohup.
    if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
      sigaddset(&awaited_, signal);
  }
  sigset_t before;
  sigprocmask(SIG_BLOCK, &awaited_, &before);
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "make a socket");
  listener_ = checked(fork(), "start a process");
  close(ends[listener_ == 0 ? 0 : 1]);
  if (listener_ == 0) answer_about_signals(ends[1]);
  to_listener_ = Descriptor(ends[0]);

  checked(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  const Descriptor failure(ends[0]);
  id_ = checked(fork(), "start a process");
  if (id_ == 0) {
    std::signal(SIGXFSZ, SIG_DFL);
    sigprocmask(SIG_SETMASK, &before, nullptr);
    setenv("LD_PRELOAD", preloads.c_str(), 1);
    setenv(watch_variable, journal_address.c_str(), 1);
    const std::string words = replace_process(std::move(command));
    _exit(write(ends[1], words.data(), words.size()) > 0 ? 0 : 1);
  }
  close(ends[1]);
  std::array<char, 4096> words{};
  if (read(failure.number(), words.data(), words.size() - 1) > 0) throw InputError(words.data());
}

WatchedProcess::~WatchedProcess() {
  to_listener_ = Descriptor();
  waitpid(listener_, nullptr, 0);
}

std::optional<int> WatchedProcess::status() {
  if (int status = 0; !status_ && waitpid(id_, &status, WNOHANG) == id_) status_ = status;
  return status_;
}

int WatchedProcess::wait_for_signal(std::chrono::milliseconds time) {
  const timespec limit{0, std::chrono::nanoseconds(time).count()};
  const int signal = sigtimedwait(&awaited_, nullptr, &limit);
  return signal < 0 || signal == SIGCHLD ? 0 : signal;
}

bool WatchedProcess::has_got(int signal) const {
  auto letter = static_cast<char>(signal);
  return ::send(to_listener_.number(), &letter, 1, MSG_NOSIGNAL) == 1 &&
         read(to_listener_.number(), &letter, 1) == 1 && letter == 1;
}

void WatchedProcess::send(int signal) {
  if (!status()) kill(id_, signal);
}

}  // namespace lifetime
