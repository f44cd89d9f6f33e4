#pragma once

#include "harness/hosts/settling.hpp"
#include "harness/meters/handles.hpp"
#include "harness/meters/process_size.hpp"

namespace lifetime {

/// Runs the turns of a window in bursts, and ends it early once it has had its share of time,
/// memory, mappings or handles.
class Pacer {
 public:
  /// The shares are such that `windows` windows take half the room that is left.
  Pacer(std::int64_t max_memory, std::int64_t windows, bool counts_mappings);

  /// Returns false if the process has come too near its limit to go on.
  bool run_window(std::int64_t turns, Clock::duration slice,
                  const std::function<void(std::int64_t)>& iterate);

  /// The time of all turns so far.
  Clock::duration busy() const { return busy_; }

 private:
  std::int64_t max_memory_;
  bool counts_mappings_;
  ProcessSize size_ = process_size();
  std::int64_t mappings_ = 0;
  HandleMark handles_at_start_{!counts_mappings_};
  double handles_ = 0;
  double memory_share_;
  double mapping_share_;
  std::int64_t burst_ = 1;
  Clock::duration busy_{};
};

}  // namespace lifetime
