#pragma once

#include <optional>
#include <span>

#include "harness/model/program.hpp"

// Whether a level of a watched program keeps rising. docs/reference.md#watching-a-program has the
// method.

namespace lifetime {

/// One for each census, from the first on.
using Series = std::vector<std::int64_t>;

struct Rise {
  std::int64_t height = 0;
  std::int64_t milliseconds = 0;
  /// The censuses between which it was seen.
  std::size_t first = 0;
  std::size_t last = 0;
};

/// Fewer show no trend.
inline constexpr std::size_t fewest_censuses = 12;

/// Empty unless the low-water mark has risen steadily up to the end, and by `least` or more.
/// `may_leap` is for a few blocks, which grow by being replaced with much larger ones.
std::optional<Rise> rise_of(Series levels, std::span<const Census> censuses, std::int64_t least,
                            bool may_leap = false);

}  // namespace lifetime
