#include "harness/engine/loop_run.hpp"

#include <latch>
#include <thread>

#include "harness/judge/growth.hpp"
#include "harness/meters/leak_site.hpp"
#include "harness/meters/process_size.hpp"
#include "harness/meters/recorder.hpp"
#include "harness/meters/tool_link.hpp"

namespace lifetime {
namespace {

using namespace std::chrono_literals;

constexpr auto windows = static_cast<std::int64_t>(windows_per_loop);

/// How many iterations a window may have, if all windows together are to use half the `room`.
std::int64_t affordable_window(std::int64_t room, std::int64_t used, std::int64_t iterations) {
  return used <= 0 ? INT64_MAX : room / 2 / windows * iterations / used;
}

}  // namespace

LoopRun::LoopRun(const Script& script, int job, const MeterPanel& meters, const Limits& limits)
    : script_(script),
      meters_(meters),
      limits_(limits),
      lender_(job, script.tensor, Backing::heap),
      interpreter_(script, lender_) {
  const std::vector<Step>& steps = script.lifecycle.steps;
  body_end_ = std::ranges::find(steps, Verb::end, &Step::verb) - steps.begin();
  if (body_end_ == steps.size()) return;
  body_begin_ = std::ranges::find(steps, Verb::repeat, &Step::verb) - steps.begin() + 1;
}

LoopRun::Plan LoopRun::plan_for(LoopLength length) const {
  if (length == LoopLength::screen) return {10, 5ms, 1, 2ms};
  const std::int64_t window = std::max<std::int64_t>(limits_.iterations / windows, 1);
  // Enough for every window to see a loss in one exchange of a hundred.
  const std::int64_t sensitive = std::min<std::int64_t>(window, 200);
  const Clock::duration unit = limits_.exact_iterations ? Clock::duration(24h) : 100ms;
  if (length == LoopLength::full) return {window, unit, sensitive, 2 * unit};
  if (length == LoopLength::soak) return {window, 5 * unit, 1, 10 * unit};
  return {10 * window, 10 * unit, 10 * sensitive, 0s};
}

bool LoopRun::run(LoopLength length) {
  journal().progress().looping = true;
  mark_tool_log(lender_.job(), no_step, ToolPhase::loop);
  record(lender_.job(), {.kind = EventKind::loop_begun, .value = static_cast<int>(length)});
  iterations_ = 0;
  run_steps(0, body_begin_);
  std::vector<Sample> samples;
  if (has_manner(script_.lifecycle, Manner::on_threads)) {
    // Threads bring memory of their own, so only the ledger judges this loop.
    iterate_on_threads(length == LoopLength::screen ? 100 : plan_for(length).window);
  } else {
    samples = measure(length);
  }
  run_steps(body_end_, script_.lifecycle.steps.size());
  script_.host.settle();
  for (const Sample& sample : samples) {
    record(lender_.job(), {.kind = EventKind::sampled,
                           .text = {reinterpret_cast<const char*>(&sample), sizeof sample}});
  }
  record(lender_.job(), {.kind = EventKind::loop_ended, .value = iterations_});
  journal().progress().looping = false;
  const std::optional<Rule> growth = steady_growth(samples);
  return growth && growth != Rule::missed_release;
}

void LoopRun::time(std::int64_t turns) {
  journal().progress().looping = true;
  run_steps(0, body_begin_);
  iterate(10 * counted_turns);
  const int allocations = count_allocations([&] { iterate(counted_turns); });
  const Clock::time_point start = Clock::now();
  iterate(turns);
  const std::chrono::nanoseconds time = Clock::now() - start;
  run_steps(body_end_, script_.lifecycle.steps.size());
  script_.host.settle();
  record(lender_.job(), {.kind = EventKind::allocations_counted, .value = allocations});
  record(lender_.job(), {.kind = EventKind::timed, .value = time.count()});
  journal().progress().looping = false;
}

void LoopRun::run_steps(std::size_t begin, std::size_t end) {
  for (std::size_t step = begin; step < end; ++step) interpreter_.run(step);
}

void LoopRun::iterate(std::int64_t times) {
  for (std::int64_t i = 0; i < times && !lender_.misused(); ++i, ++iterations_) {
    run_steps(body_begin_, body_end_);
  }
}

void LoopRun::iterate_on_threads(std::int64_t times) {
  constexpr int thread_total = 4;
  Host& host = script_.host;
  std::latch all_started(thread_total);
  const auto race = [&] {
    Interpreter own = interpreter_.for_another_thread();
    host.unlocked([&] { all_started.arrive_and_wait(); });
    for (std::int64_t i = 0; i < times && !lender_.misused(); ++i) {
      if (lender_.outstanding_bytes() > limits_.max_memory / 4) break;
      for (std::size_t step = body_begin_; step < body_end_; ++step) own.run(step);
      host.unlocked([] {});
    }
  };
  host.unlocked([&] {
    std::vector<std::jthread> threads;
    threads.reserve(thread_total);
    for (int i = 0; i < thread_total; ++i) threads.emplace_back([&] { host.entered(race); });
  });
  iterations_ += times * thread_total;
}

/// Runs in doubling bursts, and returns the window that time and memory allow.
std::int64_t LoopRun::warm_up(const Plan& plan, bool counts_mappings) {
  constexpr std::int64_t mappings_to_use = 60'000;
  const Clock::time_point start = Clock::now();
  ProcessSize before = process_size();
  std::optional<std::int64_t> mappings_before;
  std::int64_t done = 0;
  std::int64_t window = plan.window;
  while (done < window &&
         Clock::now() - start < plan.slowest_window * (done < plan.sensitive_window ? 10 : 1)) {
    const std::int64_t burst = std::min(std::max<std::int64_t>(done, 1), window - done);
    iterate(burst);
    done += burst;
    const ProcessSize after = process_size();
    window = std::min(plan.window,
                      affordable_window(limits_.max_memory - after.resident_bytes,
                                        after.resident_bytes - before.resident_bytes, burst));
    std::optional<std::int64_t> mappings;
    if (counts_mappings && after.virtual_bytes > before.virtual_bytes) mappings = mapping_count();
    if (mappings && mappings_before) {
      window = std::min(window, affordable_window(mappings_to_use - *mappings,
                                                  *mappings - *mappings_before, burst));
    }
    before = after;
    mappings_before = mappings;
  }
  return std::max<std::int64_t>(done, 1);
}

bool LoopRun::run_window(std::int64_t size) {
  constexpr std::int64_t burst = 500;
  for (std::int64_t left = size; left > 0; left -= burst) {
    iterate(std::min(left, burst));
    if (left > burst && process_size().resident_bytes > limits_.max_memory / 10 * 9) return false;
  }
  return true;
}

Sample LoopRun::settle_and_read(LoopLength length) {
  const std::int64_t uncollected = script_.host.counter().value_or(0);
  script_.host.settle();
  if (length != LoopLength::screen && !waited_in_vain_) {
    waited_in_vain_ = !wait_until(script_.host, patience(length == LoopLength::confirming),
                                  [&] { return blobs_out() <= blobs_out_at_start_; });
  }
  const std::int64_t out = blobs_out();
  Sample sample = meters_.read();
  sample.iterations = iterations_;
  sample.blobs_out = out;
  sample.uncollected_counter = uncollected;
  return sample;
}

std::vector<Sample> LoopRun::measure(LoopLength length) {
  const Plan plan = plan_for(length);
  const bool is_screen = length == LoopLength::screen;
  const Clock::time_point start = Clock::now();
  std::vector<Sample> samples;
  samples.reserve(windows_per_loop + 1);
  blobs_out_at_start_ = blobs_out();
  const std::int64_t window = warm_up(plan, !is_screen);
  samples.push_back(settle_and_read(length));
  while (samples.size() <= windows_per_loop && !lender_.misused()) {
    if (!run_window(window)) {
      record_unchecked("growth: the loop was stopped near --max-memory");
      return samples;
    }
    samples.push_back(settle_and_read(length));
    if (!may_still_grow(samples) && Clock::now() - start > plan.allowance) break;
  }
  const std::optional<Rule> growth = steady_growth(samples);
  if (!growth && !is_screen && window < plan.sensitive_window) {
    record_unchecked("slow growth: the loop was shortened to save time or memory");
  }
  if (!growth || growth == Rule::missed_release || length != LoopLength::confirming) return samples;
  // The heap of a runtime's own threads says nothing of a counter that a collection brings down.
  if (growth == Rule::deferred_release) return samples;
  if (grows_when_idle(samples, (Clock::now() - start) / (windows + 1))) {
    record_unchecked("growth: the process grows as fast while nothing is exchanged");
    return {};
  }
  if (growth == Rule::heap_growth) record_leak_site(samples);
  return samples;
}

/// A background thread that allocates as time passes is no fault of the exchange.
bool LoopRun::grows_when_idle(std::span<const Sample> samples, Clock::duration window_time) {
  if (thread_count() == 1) return false;
  const Sample before = meters_.read();
  idle(script_.host, window_time);
  script_.host.settle();
  const Sample after = meters_.read();
  const auto gauge =
      steady_growth(samples) == Rule::rss_growth ? &Sample::virtual_bytes : &Sample::heap_bytes;
  const std::int64_t per_window = (samples.back().*gauge - samples.front().*gauge) / windows;
  return after.*gauge - before.*gauge > std::max<std::int64_t>(per_window / 2, 0);
}

void LoopRun::record_leak_site(std::span<const Sample> samples) {
  // Stacks are dear, so run only until some dozens of blocks are lost.
  const std::int64_t ran = samples.back().iterations - samples.front().iterations;
  const std::int64_t lost = samples.back().heap_blocks - samples.front().heap_blocks;
  const std::int64_t times = lost > 0 ? std::max<std::int64_t>(50 * ran / lost, 20) : 2 * ran;
  const auto lose_blocks = [&] {
    const Clock::time_point end = Clock::now() + 2s * slowdown_of(current_tool());
    for (std::int64_t i = 0; i < std::min(times, 2 * ran) && Clock::now() < end; ++i) iterate(1);
    script_.host.settle();
    flush_released_blobs();
  };
  if (current_tool() == Tool::asan || current_tool() == Tool::valgrind) {
    check_leaks(lender_.job(), lose_blocks);
    record(lender_.job(), {EventKind::leaks_checked});
    return;
  }
  const auto site = find_leak_site(lose_blocks);
  StackText frames;
  if (site)
    record(lender_.job(), {.kind = EventKind::leak_site, .stack = locate_frames(*site, frames)});
}

void LoopRun::record_unchecked(std::string_view why) const {
  record(lender_.job(), {.kind = EventKind::unchecked, .text = why});
}

}  // namespace lifetime
