#pragma once

#include "harness/judge/floor.hpp"
#include "harness/model/run.hpp"
#include "harness/model/tensor.hpp"

namespace lifetime {

// docs/reference.md#growth has the method and what it can tell apart.

enum class Trend : std::uint8_t { flat, open, rising };

/// What a loop has shown so far. Short of a confirming loop, `rising` only makes a suspect.
struct Growth {
  Trend blobs = Trend::flat;
  /// Of all other gauges together.
  Trend memory = Trend::flat;
  /// Blobs were being kept, which would explain any growth of memory.
  bool is_masked = false;
  /// Set if memory is rising, and that is not masked.
  ViolationDetail detail;
  /// The gauge behind the detail.
  Reading gauge = nullptr;
};

Growth growth_of(const Loop& loop);

/// How much time a loop has used of what it is allowed.
struct Effort {
  /// Its whole time and that of its turns alone, as multiples of its allowance.
  double elapsed = 0;
  double busy = 0;
};

/// The turns of the next window, time and memory permitting. `iterations` is --iterations.
std::int64_t next_window(const Loop& loop, std::int64_t iterations);

/// Whether the loop needs another window.
bool goes_on(const Loop& loop, const Effort& effort);

/// The windows of a loop that shows nothing doubtful.
std::int64_t usual_windows(LoopLength length);

/// Whether a confirming loop of slow calls has seen too little to call its heap's rise a leak.
bool is_too_short_to_tell(const Loop& loop, const Tensor& tensor, bool is_of_pair = false);

/// Whether its heap rose by a block now and then. So does the pool behind another thread's queue,
/// whenever that is longer than ever before, but ever more rarely.
bool rises_by_chance(const Loop& loop);

/// Whether the gauge rose in every window.
bool rises_throughout(std::span<const Sample> samples, Reading gauge);

/// Empty if the loop is too short to have a rate.
std::optional<Cost> cost_of(const Loop& loop);

}  // namespace lifetime
