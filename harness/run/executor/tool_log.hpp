#pragma once

#include <map>
#include <optional>
#include <set>

#include "harness/model/rule.hpp"
#include "harness/model/tool.hpp"
#include "harness/run/wire/journal.hpp"

namespace lifetime {

/// Reads what the sanitizers and Valgrind print, between the worker's marks, into events.
class ToolLog {
 public:
  /// Any piece of the stream.
  void feed(std::string_view bytes);

  /// The events so far, each with its job. Reports outside any case are left out.
  std::vector<std::pair<int, Event>> take_events();

 private:
  struct Report {
    Clause clause = Clause::tool_memory_error;
    std::string summary;
    /// As in an event, with a title before each stack.
    Strings frames;
    /// For a leak.
    std::int64_t blocks = 0;
    std::int64_t bytes = 0;
  };

  void read_line(std::string_view line);
  void read_mark(std::string_view line);
  void add_frame(const std::string& frame);
  void end_report();
  void add_event(EventKind kind, const Report& report);
  void end_leak_check();

  std::string partial_line_;
  int job_ = no_job;
  int step_ = no_step;
  ToolPhase phase_ = ToolPhase::steps;
  std::optional<Report> report_;
  /// The line that would be the title of a stack that followed it.
  std::string title_;
  /// By stack: what the second leak check found beyond the first.
  std::map<Strings, Report> leaks_;
  std::set<std::tuple<int, EventKind, Clause>> reported_;
  std::vector<std::pair<int, Event>> events_;
};

}  // namespace lifetime
