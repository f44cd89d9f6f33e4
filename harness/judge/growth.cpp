#include "harness/judge/growth.hpp"

#include <array>
#include <functional>

namespace lifetime {
namespace {

template <class Predicate>
bool in_every_window(std::span<const Sample> samples, Predicate holds) {
  return std::ranges::adjacent_find(samples, std::not_fn(holds)) == samples.end();
}

/// A container that grows by reallocating is flat between its leaps, but leaps at least once each
/// time the number of iterations doubles.
bool grows_in_leaps(std::span<const Sample> samples) {
  constexpr std::array<std::size_t, 4> doublings{0, 1, 4, windows_per_loop};
  for (std::size_t i = 1; i < doublings.size() && doublings[i] < samples.size(); ++i) {
    const Sample& from = samples[doublings[i - 1]];
    const Sample& to = samples[doublings[i]];
    // About a byte an iteration at least, and in few blocks: a filling cache adds many.
    const std::int64_t iterations = to.iterations - from.iterations;
    if (to.heap_bytes - from.heap_bytes < iterations / 2 + 64 ||
        to.heap_blocks - from.heap_blocks > iterations / 1000) {
      return false;
    }
  }
  return true;
}

bool piles_up_between_collections(std::span<const Sample> samples) {
  return in_every_window(samples, [](const Sample& from, const Sample& to) {
    return to.uncollected_counter - to.counter >=
           std::max<std::int64_t>(to.iterations - from.iterations, 1);
  });
}

/// Causes come before their symptoms: a blob that is kept also grows the heap, and the heap RSS.
std::optional<Rule> growth_so_far(std::span<const Sample> samples) {
  if (rises_throughout(samples, &Sample::blobs_out)) return Rule::missed_release;
  // Blobs on their way back make the other meters say nothing.
  if (samples.size() > windows_per_loop && samples.back().blobs_out > samples.front().blobs_out) {
    return std::nullopt;
  }
  if (rises_throughout(samples, &Sample::heap_blocks) ||
      rises_throughout(samples, &Sample::heap_bytes) ||
      rises_throughout(samples, &Sample::counter) || grows_in_leaps(samples)) {
    return Rule::heap_growth;
  }
  if (piles_up_between_collections(samples)) return Rule::deferred_release;
  if (rises_throughout(samples, &Sample::resident_bytes) ||
      rises_throughout(samples, &Sample::virtual_bytes)) {
    return Rule::rss_growth;
  }
  return std::nullopt;
}

}  // namespace

bool rises_throughout(std::span<const Sample> samples, Gauge gauge) {
  return in_every_window(
      samples, [&](const Sample& from, const Sample& to) { return to.*gauge > from.*gauge; });
}

std::optional<Rule> steady_growth(std::span<const Sample> samples) {
  return samples.size() > windows_per_loop ? growth_so_far(samples) : std::nullopt;
}

bool may_still_grow(std::span<const Sample> samples) { return growth_so_far(samples).has_value(); }

std::optional<Cost> cost_of(const Loop& loop) {
  if (loop.samples.empty()) return std::nullopt;
  const Sample& first = loop.samples.front();
  const Sample& last = loop.samples.back();
  const std::int64_t iterations = last.iterations - first.iterations;
  if (iterations <= 0) return std::nullopt;
  const auto rate = [&](Gauge gauge) {
    return static_cast<double>(last.*gauge - first.*gauge) / static_cast<double>(iterations);
  };
  const std::int64_t last_window = last.iterations - loop.samples.end()[-2].iterations;
  const double piled = static_cast<double>(last.uncollected_counter - last.counter) /
                       static_cast<double>(std::max<std::int64_t>(last_window, 1));
  return Cost{.iterations = iterations,
              .blocks_per_exchange = rate(&Sample::heap_blocks),
              .bytes_per_exchange = rate(&Sample::heap_bytes),
              .counter_per_exchange = rate(&Sample::counter) + piled,
              .resident_growth = last.resident_bytes - first.resident_bytes,
              .virtual_growth = last.virtual_bytes - first.virtual_bytes};
}

}  // namespace lifetime
