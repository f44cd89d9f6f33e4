#pragma once

#include <array>
#include <atomic>
#include <optional>

#include "harness/model/program.hpp"

// The processes of a watched program append lines to one file in memory. Its start is mapped by all
// of them, so that the command can speak to them without a signal or a thread.

namespace lifetime {

/// It has "INODE:PATH" of the journal, which each process opens only for a moment.
inline constexpr const char* watch_variable = "LIFETIME_CHECK_WATCH";

struct WatchControl {
  /// The command raises it every two milliseconds.
  std::atomic<std::uint32_t> beat;
  std::atomic<std::int64_t> milliseconds;
  /// When it rises, each process takes a snapshot at its next allocation.
  std::atomic<std::uint32_t> requests;
  /// The last number that a process has taken.
  std::atomic<std::uint32_t> processes;
  /// How often a process could not open the journal.
  std::atomic<std::uint32_t> failures;
  /// The file that wraps a Python extension's functions.
  std::array<char, 4096> python_part;
};

inline constexpr std::size_t watch_control_size = 8192;
static_assert(sizeof(WatchControl) <= watch_control_size);

struct WatchEntry {
  std::uint32_t process = 0;
  /// In a process's first entry.
  std::int64_t id = 0;
  bool is_fork = false;
  std::optional<Census> census;
  bool begins_snapshot = false;
  std::optional<ProgramSnapshot> snapshot;
  bool has_ended = false;
  std::vector<Reason> unchecked;
};

/// One line, with its end.
std::string encode(const WatchEntry& entry);
WatchEntry decode_watch_entry(std::string_view line);

}  // namespace lifetime
