#include "harness/judge/floor.hpp"

#include <algorithm>
#include <utility>

namespace lifetime {

Floor floor_of(std::span<const Sample> samples, Reading level, Reading dip) {
  Floor floor;
  if (samples.size() < 2) return floor;
  const auto low_from = [&](std::size_t i) {
    return samples[i].*level + (dip && i + 1 < samples.size() ? samples[i + 1].*dip : 0);
  };
  floor.windows = std::ssize(samples) - 1;
  // A gauge that dipped in the last window will dip again, so its last level proves no rise.
  const bool swings = dip && samples.back().*dip < 0;
  const std::int64_t top = swings ? low_from(samples.size() - 2) : samples.back().*level;
  std::int64_t lowest = top;
  std::int64_t later = top;
  std::int64_t pause = 0;
  const auto end_pause = [&] {
    if (floor.rises == 0) floor.last_pause = pause;
    floor.second_pause = std::max(floor.second_pause, std::min(pause, floor.longest_pause));
    floor.longest_pause = std::max(floor.longest_pause, std::exchange(pause, 0));
  };
  for (std::size_t i = samples.size() - 1; i-- > 0;) {
    const std::int64_t low = low_from(i);
    floor.largest_fall = std::max(floor.largest_fall, low - std::exchange(later, low));
    if (low < lowest) {
      end_pause();
      ++floor.rises;
      lowest = low;
    } else if (!swings || i + 2 < samples.size()) {
      ++pause;
    }
  }
  end_pause();
  floor.height = top - lowest;
  return floor;
}

}  // namespace lifetime
