#pragma once

#include <span>

#include "harness/model/observation.hpp"

namespace lifetime {

/// The low-water mark of a gauge through a loop: after each window, the lowest level that the gauge
/// has at any later time. A leak keeps raising it. A pool that is emptied now and then brings the
/// gauge back down, and a cache that has filled stops, so both leave it flat for a long stretch.
struct Floor {
  std::int64_t windows = 0;
  /// The windows in which it rose, and by how much in all.
  std::int64_t rises = 0;
  std::int64_t height = 0;
  /// Stretches of windows in which it did not.
  std::int64_t longest_pause = 0;
  std::int64_t second_pause = 0;
  std::int64_t last_pause = 0;
  /// Of the gauge itself, from one window to the next: a measure of its noise.
  std::int64_t largest_fall = 0;
};

using Reading = std::int64_t Sample::*;

/// `dip` may be null, for a gauge that is read only between windows.
Floor floor_of(std::span<const Sample> samples, Reading level, Reading dip);

}  // namespace lifetime
