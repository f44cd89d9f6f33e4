#pragma once

#include "harness/hosts/settling.hpp"
#include "harness/judge/floor.hpp"
#include "harness/meters/handles.hpp"
#include "harness/run/wire/protocol.hpp"
#include "harness/subjects/growth/meter_panel.hpp"
#include "harness/subjects/interpreter.hpp"

namespace lifetime {

/// Repeats a case on malloc-backed blobs, and records the meters after each window.
class LoopRun {
 public:
  LoopRun(const Script& script, int job, const MeterPanel& meters, const Batch& batch);

  /// `guarded` has run the same steps. Returns whether memory grew.
  bool run(LoopLength length, const Interpreter& guarded);

  /// Records how long that many turns take, after a warm-up, and how often a turn allocates.
  void time(std::int64_t turns);

  void look_as(const Interpreter& guarded) { interpreter_.look_as(guarded); }

  std::int64_t blobs_out() const { return lenders_.outstanding(); }
  /// Its last turn had a refusal that the guarded run had not, so later cases could have it too.
  bool ended_refusing() const { return turns_refused_ > 0; }

 private:
  static constexpr std::int64_t enough_refusals = 20;

  /// The target has come to refuse at every turn what it took at first.
  bool refuses_every_turn() const { return turns_refused_ >= enough_refusals; }
  bool is_upset() const { return lenders_.misused() || refuses_every_turn(); }
  void run_steps(std::size_t begin, std::size_t end);
  void iterate(std::int64_t times);
  void iterate_and_watch(std::int64_t times);
  void iterate_on_threads(std::int64_t times);
  Sample settle_and_read(LoopLength length);
  /// Returns how long it took.
  Clock::duration measure(Loop& loop);
  void record_loop(const Loop& loop) const;
  void examine_growth(const Loop& loop, Clock::duration time);
  bool grows_when_idle(const Loop& loop, Reading gauge, Clock::duration time);
  void name_handles(const HandleKind& kind, const Loop& loop);
  /// `lost_count` is the blocks or the blobs that the loop kept.
  void record_leak_site(std::span<const Sample> samples, Reading lost_count);
  void record_refusals();
  void record_unchecked(Why why) const;

  const Script& script_;
  const MeterPanel& meters_;
  const Limits& limits_;
  /// No other case follows in this process.
  bool is_alone_;
  Lenders lenders_;
  Interpreter interpreter_;
  /// The repeated steps; those before and after them run once.
  std::size_t body_begin_ = 0;
  std::size_t body_end_ = 0;
  std::int64_t iterations_ = 0;
  std::int64_t blobs_out_at_start_ = 0;
  bool waited_in_vain_ = false;
  /// In its last loop.
  bool has_grown_ = false;
  /// The last turns in a row that had a refusal which the guarded run had not.
  std::int64_t turns_refused_ = 0;

  /// What is read after every turn: at the start of the window, and the lowest since.
  struct Levels {
    std::int64_t blobs = 0;
    HeapTotals heap;
  };
  Levels start_;
  Levels lowest_;
};

}  // namespace lifetime
