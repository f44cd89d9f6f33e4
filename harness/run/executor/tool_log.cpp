#include "harness/run/executor/tool_log.hpp"

#include <array>
#include <charconv>
#include <utility>

namespace lifetime {
namespace {

constexpr auto nowhere = std::string_view::npos;

/// A checked loop is long enough to lose dozens of blocks, and a host loses a few by itself.
constexpr std::int64_t few_blocks = 4;

bool has(std::string_view line, std::string_view words) { return line.find(words) != nowhere; }

/// Empty if `mark` is not there.
std::string_view after(std::string_view line, std::string_view mark) {
  const std::size_t at = line.find(mark);
  return at == nowhere ? "" : line.substr(at + mark.size());
}

std::string_view before(std::string_view line, std::string_view mark) {
  return line.substr(0, line.find(mark));
}

/// Both tools begin lines with "==PID==".
std::string_view without_process_id(std::string_view line) {
  return trim(line.starts_with("==") ? after(line.substr(2), "==") : line);
}

/// The number that the words begin with, which may have commas; 0 if there is none.
std::int64_t leading_number(std::string_view words) {
  std::string digits(words.substr(0, 16));
  std::erase(digits, ',');
  std::int64_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return std::clamp<std::int64_t>(number, -1, std::int64_t{1} << 48);
}

/// Addresses and process ids differ from run to run.
std::string without_addresses(std::string_view line) {
  Strings kept;
  for (const std::string& word : split(before(before(line, " at pc "), " (pid="), ' ')) {
    if (!has(word, "0x")) {
      kept.push_back(word);
      continue;
    }
    while (!kept.empty() && contains(Strings{"at", "on", "address"}, kept.back())) kept.pop_back();
  }
  std::string words = join(kept, " ");
  if (words.ends_with(':')) words.pop_back();
  return words;
}

/// "#1 0x4f2a (/lib/x.so+0x2a)" and "by 0x4f2a: f (x.c:3)", as an event has them; else empty.
std::string frame_in(std::string_view line) {
  if (line.starts_with("at 0x") || line.starts_with("by 0x")) {
    return text("{}{}", named_frame_mark, after(line, ": "));
  }
  if (!line.starts_with('#')) return "";
  const std::string_view place = after(line, "(");
  const std::size_t plus = place.rfind("+0x");
  if (plus == nowhere) return "?+0";
  return text("{}+{}", place.substr(0, plus), before(place.substr(plus + 3), ")"));
}

/// The loader and libc's vector routines read whole words, past the end of a block. Valgrind
/// replaces them only where it has their names.
bool is_harmless_read(const std::string& summary, const Strings& frames) {
  static constexpr std::array places{"ld-linux", "(dl-", "_avx2", "_evex", "_sse"};
  const auto is_in_place = [](const std::string& frame) {
    return std::ranges::any_of(places, [&](const char* place) { return has(frame, place); });
  };
  if (!summary.starts_with("Valgrind: Invalid read") || frames.size() < 2) return false;
  const bool is_libc = has(frames[1], "__") || has(frames[1], "ld-linux") || has(frames[1], ".S:");
  return is_libc && (is_in_place(frames[1]) || (frames.size() > 2 && has(frames[2], "(dl-")));
}

bool begins_valgrind_error(std::string_view line) {
  constexpr std::array starts{"Invalid read", "Invalid write", "Invalid free",
                              "Source and destination overlap"};
  return std::ranges::any_of(starts, [&](const char* start) { return line.starts_with(start); }) ||
         (line.starts_with("Syscall param") && has(line, "unaddressable"));
}

}  // namespace

void ToolLog::feed(std::string_view bytes) {
  constexpr std::size_t longest_line = 4096;
  for (const char letter : bytes) {
    if (letter == '\n') {
      read_line(std::exchange(partial_line_, {}));
    } else if (partial_line_.size() < longest_line) {
      partial_line_ += letter;
    }
  }
}

std::vector<std::pair<int, Event>> ToolLog::take_events() {
  end_report();
  return std::exchange(*this, {}).events_;
}

void ToolLog::read_line(std::string_view whole) {
  const std::string_view line = without_process_id(whole);
  const auto begin = [&](Report report, std::string title) {
    end_report();
    report_ = std::move(report);
    title_ = std::move(title);
  };
  if (line.starts_with(tool_log_prefix)) {
    read_mark(line);
  } else if (const std::string frame = frame_in(line); !frame.empty()) {
    add_frame(frame);
  } else if (line.starts_with("ERROR: AddressSanitizer: ")) {
    begin({Clause::tool_memory_error,
           without_addresses(before(after(line, "ERROR: "), " in thread"))},
          "at the error");
  } else if (line.starts_with("WARNING: ThreadSanitizer: ")) {
    begin({has(line, "data race") ? Clause::tool_data_race : Clause::tool_memory_error,
           without_addresses(after(line, "WARNING: "))},
          "at the error");
  } else if (begins_valgrind_error(line)) {
    begin({Clause::tool_memory_error, text("Valgrind: {}", without_addresses(line))},
          "at the error");
  } else if (line.starts_with("Direct leak of ")) {
    begin({Clause::tool_found_leak,
           "LeakSanitizer",
           {},
           leading_number(after(line, " in ")),
           leading_number(after(line, " of "))},
          "allocation");
  } else if (has(line, " blocks are definitely lost in ")) {
    begin({Clause::tool_found_leak,
           "Valgrind",
           {},
           leading_number(after(after(line, "bytes in "), "(+")),
           leading_number(after(line, "(+"))},
          "allocation");
  } else if (has(line, "LeakSanitizer has encountered a fatal error")) {
    add_event(EventKind::worker_failed,
              {.summary =
                   "LeakSanitizer cannot stop the process; allow ptrace, or use --under valgrind"});
  } else if (line.starts_with("SUMMARY") || line.starts_with("Indirect leak") ||
             (line.empty() && whole.starts_with("=="))) {
    end_report();
  } else if (!line.empty()) {
    title_ = without_addresses(line);
  }
}

void ToolLog::read_mark(std::string_view line) {
  end_report();
  if (phase_ == ToolPhase::leaks_after) end_leak_check();
  Strings words = split(line, ' ');
  words.resize(4);
  const auto number = [&](std::size_t index, std::int64_t highest) {
    return static_cast<int>(std::min(leading_number(words[index]), highest));
  };
  job_ = number(1, INT32_MAX);
  step_ = number(2, INT32_MAX);
  phase_ = static_cast<ToolPhase>(std::max(number(3, static_cast<int>(ToolPhase::leaks_after)), 0));
}

void ToolLog::add_frame(const std::string& frame) {
  constexpr std::size_t most_lines = 128;
  if (!report_ || report_->frames.size() >= most_lines) return;
  if (!title_.empty()) report_->frames.push_back(stack_title_mark + std::exchange(title_, {}));
  report_->frames.push_back(frame);
}

void ToolLog::end_report() {
  const std::optional<Report> report = std::exchange(report_, std::nullopt);
  if (!report || job_ == no_job) return;
  if (report->clause != Clause::tool_found_leak) {
    if (!is_harmless_read(report->summary, report->frames))
      add_event(EventKind::tool_report, *report);
    return;
  }
  // LeakSanitizer repeats earlier leaks.
  const int sign = phase_ == ToolPhase::leaks_after ? 1 : -1;
  Report& total = leaks_[report->frames];
  total = {report->clause, report->summary, report->frames, total.blocks + sign * report->blocks,
           total.bytes + sign * report->bytes};
}

void ToolLog::end_leak_check() {
  std::erase_if(leaks_, [](const auto& leak) { return leak.second.blocks <= few_blocks; });
  const auto largest =
      std::ranges::max_element(leaks_, {}, [](const auto& leak) { return leak.second.bytes; });
  if (largest != leaks_.end()) {
    add_event(EventKind::tool_report, largest->second);
  }
  leaks_.clear();
}

void ToolLog::add_event(EventKind kind, const Report& report) {
  // The judge takes only the first of a kind from each case, so a flood of them loses nothing.
  if (!reported_.emplace(job_, kind, report.clause).second) return;
  const ViolationDetail detail = state(report.clause, report.summary, report.bytes, report.blocks);
  events_.emplace_back(
      job_, Event{.kind = kind,
                  .step = phase_ == ToolPhase::steps ? step_ : in_loop_step,
                  .text = kind == EventKind::tool_report ? packed(detail.fields) : report.summary,
                  .stack = join(report.frames, "\n"),
                  .code = static_cast<std::uint8_t>(report.clause)});
}

}  // namespace lifetime
