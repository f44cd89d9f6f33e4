#pragma once

#include <chrono>
#include <csignal>

#include "harness/model/text.hpp"
#include "harness/run/wire/channel.hpp"

namespace lifetime {

/// The program that `watch` runs. It has this command's input, output, terminal and process group.
class WatchedProcess {
 public:
  /// Throws InputError if it cannot be started.
  WatchedProcess(Strings command, const std::string& journal_address);
  WatchedProcess(const WatchedProcess&) = delete;
  WatchedProcess& operator=(const WatchedProcess&) = delete;
  ~WatchedProcess();

  pid_t id() const { return id_; }
  /// Its wait status, once it has ended.
  std::optional<int> status();

  /// Sleeps so long at most. It gives a signal that has come for this command, or 0.
  int wait_for_signal(std::chrono::milliseconds time);
  /// Whether that was sent to the whole group, and so the program has it too.
  bool has_got(int signal) const;
  void send(int signal);

 private:
  sigset_t awaited_{};
  pid_t id_ = -1;
  std::optional<int> status_;
  /// A process of the group that only notes its signals, and the socket by which it is asked.
  pid_t listener_ = -1;
  Descriptor to_listener_;
};

}  // namespace lifetime
