#include "harness/judge/growth.hpp"

#include <array>

namespace lifetime {
namespace {

struct Gauge {
  Reading level;
  Reading dip;
  Clause clause;
  /// A clean loop leaves it exactly flat, so a few rises are enough for a suspicion.
  bool is_exact;
  /// A rise of less than this per window is noise: the allocator's own caches and gaps.
  std::int64_t least_rise = 0;
};

constexpr std::int64_t page = 4096;

constexpr Gauge blobs_gauge{&Sample::blobs_out, &Sample::blobs_dip, Clause::loop_kept_blobs, false};

/// Causes come before their symptoms: what grows the heap grows the process too.
constexpr auto memory_gauges = std::to_array<Gauge>({
    {&Sample::threads, nullptr, Clause::threads_grow, false},
    {&Sample::descriptors, nullptr, Clause::descriptors_grow, true},
    {&Sample::mappings, nullptr, Clause::mappings_grow, false},
    {&Sample::heap_blocks, &Sample::blocks_dip, Clause::heap_grows, true},
    {&Sample::heap_bytes, &Sample::bytes_dip, Clause::heap_grows, true},
    {&Sample::counter, nullptr, Clause::heap_grows, false},
    {&Sample::managed_handles, nullptr, Clause::gc_handles_grow, false},
    {&Sample::managed_bytes, nullptr, Clause::managed_heap_grows, false},
    {&Sample::unmetered_bytes, nullptr, Clause::unmetered_heap_grows, false, page},
    {&Sample::virtual_bytes, nullptr, Clause::size_grows, true, page},
    {&Sample::resident_bytes, nullptr, Clause::size_grows, false, page},
});

constexpr std::int64_t turns_of_a_screen = 10;
constexpr std::int64_t short_windows = 10;
constexpr std::int64_t fewest_windows = 3;
constexpr std::int64_t confirming_windows = 64;
/// In a confirming loop, a pause this long is the end of a rise.
constexpr std::int64_t quiet_windows = 16;
/// A leak pauses for less than this part of its loop.
constexpr std::int64_t pause_share = 8;
constexpr std::int64_t turns_of_a_large_cache = 10'000;

std::int64_t windows_of(const Loop& loop) { return std::ssize(loop.samples) - 1; }

/// A container that grows by reallocating is flat between its leaps, but leaps at least once each
/// time the number of iterations doubles.
bool grows_in_leaps(std::span<const Sample> samples) {
  if (std::ssize(samples) <= short_windows) return false;
  const auto at = [&](std::size_t elevenths) -> const Sample& {
    return samples[samples.size() * elevenths / 11 - 1];
  };
  constexpr std::array<std::size_t, 4> doublings{1, 2, 5, 11};
  return std::ranges::adjacent_find(doublings, [&](std::size_t begin, std::size_t end) {
           // About a byte an iteration at least, and in few blocks: a filling cache adds many.
           const std::int64_t iterations = at(end).iterations - at(begin).iterations;
           return at(end).heap_bytes - at(begin).heap_bytes < iterations / 2 + 64 ||
                  at(end).heap_blocks - at(begin).heap_blocks > iterations / 1000;
         }) == doublings.end();
}

bool piles_up_between_collections(std::span<const Sample> samples) {
  const auto is_clear = [](const Sample& from, const Sample& to) {
    return to.uncollected_counter - to.counter <
           std::max<std::int64_t>(to.iterations - from.iterations, 1);
  };
  return std::ranges::adjacent_find(samples, is_clear) == samples.end();
}

Trend suspicion_of(const Floor& floor, bool looks_for_rare_losses) {
  if (floor.rises > 0 && floor.longest_pause == 0)
    return floor.windows < fewest_windows ? Trend::open : Trend::rising;
  if (!looks_for_rare_losses || floor.height <= 2 * floor.largest_fall ||
      floor.last_pause >= short_windows)
    return Trend::flat;
  const bool keeps_its_pace = floor.last_pause * floor.rises <= floor.windows - floor.last_pause;
  const bool is_at_its_end = floor.windows >= 3 * short_windows;
  return floor.rises >= 3 && (keeps_its_pace || is_at_its_end) ? Trend::rising : Trend::open;
}

Trend verdict_of(const Floor& floor, bool leaps) {
  const auto is_brief = [&](std::int64_t pause) {
    return (pause + 1) * pause_share <= floor.windows;
  };
  if (floor.rises > 0 && is_brief(leaps ? floor.last_pause : floor.longest_pause))
    return Trend::rising;
  // Several long pauses of a like length are the gaps between rare losses.
  const bool has_stopped = floor.longest_pause >= std::max(quiet_windows, 3 * floor.second_pause);
  return has_stopped && !leaps ? Trend::flat : Trend::open;
}

Trend trend_of(const Loop& loop, const Gauge& gauge) {
  const Floor floor = floor_of(loop.samples, gauge.level, gauge.dip);
  // A heap that swings leaves gaps of about the size of its swing.
  std::int64_t swing = 0;
  for (const Sample& sample : loop.samples)
    swing = std::max({swing, -sample.bytes_dip, sample.trimmed_bytes});
  // Gaps open ever more rarely, and a leak keeps its pace.
  const Floor late =
      loop.length == LoopLength::confirming
          ? floor_of(std::span(loop.samples).subspan(loop.samples.size() / 2), gauge.level, nullptr)
          : floor;
  if (gauge.least_rise > 0 &&
      (late.height < gauge.least_rise * late.windows || floor.height < 2 * swing))
    return Trend::flat;
  const bool leaps = gauge.level == &Sample::heap_bytes && grows_in_leaps(loop.samples);
  if (loop.length == LoopLength::confirming) {
    // The process goes on growing for a while after a cache in the heap has filled.
    constexpr std::int64_t overhead = 4;
    const bool follows_heap =
        gauge.clause == Clause::size_grows &&
        floor.height <
            overhead * floor_of(loop.samples, &Sample::heap_bytes, &Sample::bytes_dip).height;
    return std::min(verdict_of(floor, leaps), follows_heap ? Trend::open : Trend::rising);
  }
  return leaps ? Trend::rising
               : suspicion_of(floor, gauge.is_exact && loop.length != LoopLength::screen);
}

ViolationDetail detail_of(const Loop& loop, const Gauge& gauge) {
  const auto rise = [&](Reading level) {
    return loop.samples.back().*level - loop.samples.front().*level;
  };
  return state(gauge.clause, rise(&Sample::iterations),
               rise(gauge.clause == Clause::heap_grows ? &Sample::heap_blocks : gauge.level));
}

}  // namespace

Growth growth_of(const Loop& loop) {
  if (windows_of(loop) < 1) return {.memory = Trend::open};
  Growth growth{.blobs = trend_of(loop, blobs_gauge)};
  bool has_open_cause = false;
  for (const Gauge& gauge : memory_gauges) {
    const Trend trend = trend_of(loop, gauge);
    // While a cause is open, its symptoms decide nothing. Neither size causes the other: a private
    // allocator reserves addresses in a few large steps, and fills them steadily.
    const bool is_symptom = gauge.clause == Clause::size_grows;
    has_open_cause = has_open_cause || (trend == Trend::open && !is_symptom);
    const bool is_explained = is_symptom && has_open_cause && loop.length == LoopLength::confirming;
    if (trend <= growth.memory || is_explained) continue;
    growth.memory = trend;
    if (trend != Trend::rising) continue;
    growth.detail = detail_of(loop, gauge);
    growth.gauge = gauge.level;
  }
  // A runtime's compiler raises the heap now and then, which must not hide a plain pile.
  const bool is_lesser = !growth.detail || growth.detail.kind == Clause::size_grows ||
                         windows_of(loop) < short_windows ||
                         !rises_throughout(loop.samples, growth.gauge);
  if (is_lesser && piles_up_between_collections(loop.samples)) {
    growth.memory = windows_of(loop) < fewest_windows ? Trend::open : Trend::rising;
    if (growth.memory == Trend::rising) growth.detail = {Clause::counter_piles_up};
    growth.gauge = &Sample::uncollected_counter;
  }
  const bool keeps_more = loop.length == LoopLength::confirming
                              ? growth.blobs != Trend::flat
                              : loop.samples.back().blobs_out > loop.samples.front().blobs_out;
  growth.is_masked = keeps_more && growth.memory != Trend::flat;
  if (growth.is_masked) growth.detail = {};
  return growth;
}

std::int64_t usual_windows(LoopLength length) {
  return length == LoopLength::confirming ? confirming_windows : short_windows;
}

std::int64_t next_window(const Loop& loop, std::int64_t iterations) {
  const std::int64_t done = windows_of(loop);
  if (loop.length == LoopLength::screen) return turns_of_a_screen;
  if (loop.length != LoopLength::confirming)
    return std::max<std::int64_t>(iterations / short_windows, 1);
  // Windows of one length could meet a sawtooth at ever higher points. Each pair adds up to two.
  const std::int64_t window = std::max<std::int64_t>(iterations / 4, 1);
  const std::int64_t jitter = done < 0 ? 0 : (done / 2 + 1) * 7919 % (window / 4 + 1);
  return done % 2 == 0 ? window + jitter : window - jitter;
}

bool goes_on(const Loop& loop, const Effort& effort) {
  const std::int64_t windows = windows_of(loop);
  if (windows < 1) return true;
  const Growth growth = growth_of(loop);
  if (loop.length == LoopLength::confirming) {
    if (windows >= 2 * confirming_windows || (effort.elapsed > 2 && windows >= short_windows))
      return false;
    // No cache is emptied by a collection, so a longer loop would show nothing more.
    if (growth.detail.kind == Clause::counter_piles_up) return windows < short_windows;
    // Slow calls fill a cache in few turns a window, so they get all the windows that there are.
    const bool is_short =
        effort.busy > 0.5 && loop.samples.back().iterations < turns_of_a_large_cache;
    if (growth.blobs == Trend::rising || growth.detail)
      return windows < confirming_windows || is_short;
    return growth.blobs == Trend::open || growth.memory == Trend::open;
  }
  const Trend trend = growth.is_masked ? Trend::flat : growth.memory;
  const bool is_screen = loop.length == LoopLength::screen;
  // Only a rise in every window makes a screen's suspect, or one that leaps in the first.
  if (is_screen && growth.memory == Trend::flat && growth.blobs == Trend::flat &&
      loop.samples[1].heap_bytes <= loop.samples[0].heap_bytes)
    return false;
  if (trend == Trend::open)
    return windows < fewest_windows || (windows < 3 * short_windows && effort.elapsed < 3);
  // Slow calls get a few turns at least, so that a leak makes a run no longer than its absence.
  constexpr std::int64_t fewest_turns = 3;
  const std::int64_t turns = loop.samples.back().iterations - loop.samples.front().iterations;
  const double spent = trend == Trend::rising ? effort.busy : effort.elapsed;
  return windows < short_windows && (spent < 1 || turns < fewest_turns);
}

bool is_too_short_to_tell(const Loop& loop, const Tensor& tensor, bool is_of_pair) {
  const Growth growth = growth_of(loop);
  if (growth.detail.kind != Clause::heap_grows || growth.gauge == &Sample::counter) return false;
  const Sample& first = loop.samples.front();
  const Sample& last = loop.samples.back();
  const std::int64_t turns = last.iterations - first.iterations;
  const std::int64_t bytes = last.heap_bytes - first.heap_bytes;
  // Blocks that are freed and made again get a few bytes more or fewer.
  if (growth.gauge == &Sample::heap_bytes && turns < 1000 && bytes < 16 * page) return true;
  // A pair is slower than its sides, and so may not fill a cache that they fill in their own loops.
  constexpr std::int64_t largest_entry = 1024;
  if (is_of_pair && turns < turns_of_a_large_cache && bytes < turns * largest_entry) return true;
  // Only a large tensor wakes a thread pool, whose queues fill over thousands of calls.
  constexpr std::int64_t large = 1 << 20;
  const std::int64_t tensor_bytes =
      std::min<std::int64_t>(element_count(tensor.shape).value_or(0), 1 << 30) * tensor.dtype.bits /
      8;
  return tensor_bytes >= large && turns < turns_of_a_large_cache &&
         bytes < turns * tensor_bytes / 100;
}

bool rises_by_chance(const Loop& loop) {
  const std::optional<Cost> cost = cost_of(loop);
  return cost && cost->blocks_per_exchange < 0.01 &&
         growth_of(loop).gauge == &Sample::heap_blocks &&
         !rises_throughout(loop.samples, &Sample::heap_blocks);
}

bool rises_throughout(std::span<const Sample> samples, Reading gauge) {
  return floor_of(samples, gauge, nullptr).longest_pause == 0;
}

std::optional<Cost> cost_of(const Loop& loop) {
  if (loop.samples.empty()) return std::nullopt;
  const Sample& first = loop.samples.front();
  const Sample& last = loop.samples.back();
  const std::int64_t iterations = last.iterations - first.iterations;
  if (iterations <= 0) return std::nullopt;
  const auto rate = [&](Reading gauge) {
    return static_cast<double>(last.*gauge - first.*gauge) / static_cast<double>(iterations);
  };
  const std::int64_t last_window = last.iterations - loop.samples.end()[-2].iterations;
  const double piled = static_cast<double>(last.uncollected_counter - last.counter) /
                       static_cast<double>(std::max<std::int64_t>(last_window, 1));
  const bool is_managed =
      last.managed_bytes > first.managed_bytes && growth_of(loop).gauge == &Sample::managed_bytes;
  return Cost{.iterations = iterations,
              .blocks_per_exchange = rate(&Sample::heap_blocks),
              .bytes_per_exchange = rate(is_managed ? &Sample::managed_bytes : &Sample::heap_bytes),
              .counter_per_exchange = rate(&Sample::counter) + piled,
              .resident_growth = last.resident_bytes - first.resident_bytes,
              .virtual_growth = last.virtual_bytes - first.virtual_bytes};
}

}  // namespace lifetime
