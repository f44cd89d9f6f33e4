#pragma once

#include "harness/engine/interpreter.hpp"
#include "harness/engine/meter_panel.hpp"
#include "harness/engine/settling.hpp"
#include "harness/wire/protocol.hpp"

namespace lifetime {

/// Repeats a case on malloc-backed blobs, and records the meters after each of ten windows.
class LoopRun {
 public:
  LoopRun(const Script& script, int job, const MeterPanel& meters, const Limits& limits);

  /// Returns whether memory grew in every window.
  bool run(LoopLength length);

  /// Records how long that many turns take, after a warm-up, and how often a turn allocates.
  void time(std::int64_t turns);

  std::int64_t blobs_out() const { return lender_.outstanding(); }

 private:
  struct Plan {
    std::int64_t window;
    /// A warm-up that takes longer than this shortens the windows to its own length. It gets ten
    /// times as long to reach `sensitive_window`.
    Clock::duration slowest_window;
    std::int64_t sensitive_window;
    /// A loop that is already cleared stops after this long.
    Clock::duration allowance;
  };

  Plan plan_for(LoopLength length) const;
  void run_steps(std::size_t begin, std::size_t end);
  void iterate(std::int64_t times);
  void iterate_on_threads(std::int64_t times);
  std::int64_t warm_up(const Plan& plan, bool counts_mappings);
  bool run_window(std::int64_t size);
  Sample settle_and_read(LoopLength length);
  std::vector<Sample> measure(LoopLength length);
  bool grows_when_idle(std::span<const Sample> samples, Clock::duration window_time);
  void record_leak_site(std::span<const Sample> samples);
  void record_unchecked(std::string_view why) const;

  const Script& script_;
  const MeterPanel& meters_;
  const Limits& limits_;
  Lender lender_;
  Interpreter interpreter_;
  /// The repeated steps; those before and after them run once.
  std::size_t body_begin_ = 0;
  std::size_t body_end_ = 0;
  std::int64_t iterations_ = 0;
  std::int64_t blobs_out_at_start_ = 0;
  bool waited_in_vain_ = false;
};

}  // namespace lifetime
