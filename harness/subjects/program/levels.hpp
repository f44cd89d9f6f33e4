#pragma once

#include "harness/meters/snapshot/origins.hpp"
#include "harness/meters/snapshot/tracked_heap.hpp"
#include "harness/model/program.hpp"

namespace lifetime::snapshot {

/// The live bytes of each origin, and the lowest that they have been in this period.
class Levels {
 public:
  /// The caller has `heap_lock`. `sign` is 1 for a new block, and -1 for one that is freed.
  void count(const Block& block, std::int64_t sign) {
    const auto bytes = sign * static_cast<std::int64_t>(room_of(block));
    heap_.add(bytes);
    if (room_of(block) < least_returned) small_bytes_ += bytes;
    if (block.info->period >= first_period_) origins_[block.info->origin].add(bytes);
  }

  /// For a fork, which answers only for its own blocks.
  void begin_at(Period first);

  /// Ends a period.
  Census take_census();

  /// How much the origins that keep rising have gained. It only says when a snapshot is worth its
  /// time.
  std::int64_t steady_rise() const { return steady_rise_; }

  /// Whether an origin has risen in several periods, the last of them `recent` or later, and had
  /// not when `mark_rises` was called. A loss that goes on cannot hide from that.
  bool has_new_rise(std::int64_t recent) const;
  void mark_rises();

 private:
  struct Level {
    std::int64_t now = 0;
    std::int64_t lowest = 0;

    void add(std::int64_t bytes) { lowest = std::min(lowest, now += bytes); }
    std::int64_t take_lowest() { return std::exchange(lowest, now); }
  };

  struct History {
    std::int64_t reported = 0;
    /// The lowest levels of the last windows, newest first. Each has a few periods.
    std::array<std::int64_t, 4> windows{};
    /// Its highest low-water mark, how often that was raised, and in which period last.
    std::int64_t record = 0;
    std::int32_t rises = 0;
    std::int32_t last_rise = 0;
    bool is_marked = false;
  };

  void end_window();

  Period first_period_ = 1;
  Level heap_;
  std::int64_t small_bytes_ = 0;
  std::array<Level, most_origins> origins_;
  std::vector<History> histories_;
  int censuses_ = 0;
  std::int64_t steady_rise_ = 0;
};

}  // namespace lifetime::snapshot
