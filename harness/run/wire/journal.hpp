#pragma once

#include <atomic>
#include <string_view>
#include <utility>

#include "harness/model/observation.hpp"

namespace lifetime {

inline constexpr int no_job = -1;

/// An event as it is written: it borrows its text, so that writing allocates nothing.
struct Record {
  EventKind kind = EventKind::case_begun;
  int blob = no_blob;
  std::int64_t value = 0;
  std::string_view text;
  std::string_view stack;
  std::uint8_t code = 0;
};

/// The events of one batch, in memory that the worker shares with the runner. It outlives a crash,
/// and needs no descriptor that a target could close.
class Journal {
 public:
  static constexpr std::size_t capacity = std::size_t{64} << 20;

  struct Progress {
    std::atomic<std::uint64_t> used;
    /// Changes with every step; the runner takes a standstill for a hang.
    std::atomic<std::uint64_t> heartbeat;
    std::atomic<std::int32_t> process;
    std::atomic<std::int32_t> job;
    std::atomic<std::int32_t> step;
    std::atomic<bool> looping;
    /// The batch's process got to its end, so its exit is no crash.
    std::atomic<bool> complete;
    /// The job whose event was the first to find no room, or no_job.
    std::atomic<std::int32_t> overflowed_in;
  };

  /// A new one, which lasts as long as some process has it.
  Journal();
  /// The one with that `id`.
  explicit Journal(int id);
  ~Journal();
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;

  int id() const { return id_; }
  Progress& progress() const { return *reinterpret_cast<Progress*>(memory_); }

  /// Safe on any thread and in a signal handler.
  void append(int job, const Record& record, bool on_other_thread) noexcept;

  /// Each event with its job, in the order of writing.
  std::vector<std::pair<int, Event>> read() const;
  bool has_overflowed() const;
  void clear();

  /// From now on, what this process writes reaches no other.
  void detach() noexcept;

 private:
  int id_;
  std::byte* memory_;
};

}  // namespace lifetime
