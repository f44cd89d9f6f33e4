#pragma once

#include <sys/types.h>

#include <array>

#include "harness/run/executor/settings.hpp"
#include "harness/run/executor/tool_log.hpp"
#include "harness/run/wire/channel.hpp"

namespace lifetime {

/// A worker's process and all that it starts. They die with this object, and with the runner.
class Process {
 public:
  /// `channel` is a descriptor and `journal` an id; the worker finds them as the protocol says.
  Process(const Launch& launch, bool debugger, int channel, int journal);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  pid_t id() const { return id_; }

  /// Its wait status, once it has ended.
  std::optional<int> status();

  /// Those that it writes to; -1 once nothing can any more.
  std::array<int, 2> descriptors() const { return {output_.number(), tool_output_.number()}; }

  /// Reads what it has printed since the last call, and keeps its beginning and its end.
  void drain_output();
  const std::string& last_output() const { return last_output_; }
  void forget_output() { last_output_.clear(); }

  /// What its tool has reported since the last call.
  std::vector<std::pair<int, Event>> take_tool_events() { return tool_log_.take_events(); }

 private:
  pid_t id_ = -1;
  bool leads_group_;
  std::optional<int> status_;
  Descriptor output_;
  std::string last_output_;
  Descriptor tool_output_;
  ToolLog tool_log_;
};

/// "died of SIGSEGV (Segmentation fault)", "exited with status 3".
std::string describe_status(int wait_status);

/// Returns only if that fails, with the reason.
std::string replace_process(Strings command);

/// The program as exec would find it; empty if there is none.
std::string find_program(const std::string& name);

/// Returns `result`, or throws CannotCheck with errno's words if it is negative.
int checked(int result, std::string_view what);

}  // namespace lifetime
