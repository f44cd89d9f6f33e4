#include "harness/judge/rise.hpp"

#include <array>

namespace lifetime {
namespace {

/// A function that returns at the end of the program frees all that its variables have gathered.
void drop_teardown(Series& levels, std::span<const Census> censuses) {
  const std::size_t peak = std::ranges::max_element(levels) - levels.begin();
  const bool is_late = peak + 3 >= levels.size() ||
                       8 * censuses[peak].activity >= 7 * censuses[levels.size() - 1].activity;
  if (is_late && 4 * (levels.back() - levels.front()) < 3 * (levels[peak] - levels.front()))
    levels.resize(peak + 1);
}

}  // namespace

std::optional<Rise> rise_of(Series levels, std::span<const Census> censuses, std::int64_t least,
                            bool may_leap) {
  if (levels.size() < fewest_censuses) return std::nullopt;
  drop_teardown(levels, censuses);
  if (levels.size() < fewest_censuses) return std::nullopt;
  censuses = censuses.first(levels.size());
  for (std::size_t i = levels.size() - 1; i-- > 0;) levels[i] = std::min(levels[i], levels[i + 1]);
  const auto at = [&](double part) -> std::size_t {
    const double activity = part * static_cast<double>(censuses.back().activity);
    return std::ranges::lower_bound(
               censuses, activity, {},
               [](const Census& one) { return static_cast<double>(one.activity); }) -
           censuses.begin();
  };
  const auto through = [&](const std::array<double, 5>& parts,
                           std::int64_t least_share) -> std::optional<Rise> {
    const std::size_t first = at(parts.front());
    const std::int64_t height = levels.back() - levels[first];
    const auto is_pause = [&](double from, double to) {
      return (levels[at(to)] - levels[at(from)]) * least_share < height;
    };
    if (height < least || std::ranges::adjacent_find(parts, is_pause) != parts.end())
      return std::nullopt;
    return Rise{height, censuses.back().milliseconds - censuses[first].milliseconds, first,
                levels.size() - 1};
  };
  // The long stretch is for what grows rarely, and the short one for what begins late.
  if (const auto rise = through({4. / 16, 7. / 16, 10. / 16, 13. / 16, 1}, 12)) return rise;
  if (const auto rise = through({8. / 12, 9. / 12, 10. / 12, 11. / 12, 1}, 12)) return rise;
  return may_leap ? through({0.04, 0.09, 0.2, 0.45, 1}, 64) : std::nullopt;
}

}  // namespace lifetime
