#include "harness/subjects/growth/loop_run.hpp"

#include <malloc.h>

#include <latch>
#include <thread>

#include "harness/judge/growth.hpp"
#include "harness/meters/allocator_audit.hpp"
#include "harness/meters/process_size.hpp"
#include "harness/meters/recorder.hpp"
#include "harness/meters/signal_stack.hpp"
#include "harness/meters/tool_link.hpp"
#include "harness/subjects/growth/pacer.hpp"

namespace lifetime {
namespace {

using namespace std::chrono_literals;

/// How long the parts of a loop may take, unless the user has chosen its length.
struct Schedule {
  Clock::duration warm_up;
  Clock::duration window;
  Clock::duration allowance;
};

Schedule schedule_of(LoopLength length, const Limits& limits) {
  if (length == LoopLength::screen) return {100us, 200us, 5ms};
  if (limits.exact_iterations) return {24h, 24h, 240h};
  if (length == LoopLength::full) return {100ms, 60ms, 300ms};
  if (length == LoopLength::soak) return {500ms, 500ms, 1s};
  return {500ms, 100ms, 7s};
}

}  // namespace

LoopRun::LoopRun(const Script& script, int job, const MeterPanel& meters, const Batch& batch)
    : script_(script),
      meters_(meters),
      limits_(batch.limits),
      is_alone_(batch.thorough),
      lenders_(job, script.lifecycle, script.tensor, Backing::heap),
      interpreter_(script, lenders_) {
  const std::vector<Step>& steps = script.lifecycle.steps;
  body_end_ = std::ranges::find(steps, Verb::end, &Step::verb) - steps.begin();
  if (body_end_ == steps.size()) return;
  body_begin_ = std::ranges::find(steps, Verb::repeat, &Step::verb) - steps.begin() + 1;
}

bool LoopRun::run(LoopLength length, const Interpreter& guarded) {
  interpreter_.expect_the_same_as(guarded);
  journal().progress().looping = true;
  mark_tool_log(lenders_.job(), no_step, ToolPhase::loop);
  iterations_ = 0;
  run_steps(0, body_begin_);
  Loop loop{length};
  if (has_manner(script_.lifecycle, Manner::on_threads)) {
    // Threads bring memory of their own, so only the ledger judges this loop.
    iterate_on_threads(
        length == LoopLength::screen ? 100 : next_window({LoopLength::full}, limits_.iterations));
    record_loop(loop);
  } else {
    const Clock::duration time = measure(loop);
    // A loss goes on in a second loop, and a pool that follows records does not.
    if (length == LoopLength::confirming && thread_count() > 1 && rises_by_chance(loop))
      measure(loop = {length});
    if (!is_upset()) examine_growth(loop, time);
  }
  record_refusals();
  run_steps(body_end_, script_.lifecycle.steps.size());
  script_.host.settle();
  if (is_upset()) record(lenders_.job(), {EventKind::loop_upset});
  if (limits_.exact_iterations || current_tool() != Tool::none)
    record(lenders_.job(), {EventKind::loop_length_given});
  record(lenders_.job(), {.kind = EventKind::loop_ended, .value = iterations_});
  journal().progress().looping = false;
  has_grown_ = !is_upset() && growth_of(loop).detail;
  return has_grown_;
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
  record(lenders_.job(), {.kind = EventKind::allocations_counted, .value = allocations});
  record(lenders_.job(), {.kind = EventKind::timed, .value = time.count()});
  journal().progress().looping = false;
}

void LoopRun::run_steps(std::size_t begin, std::size_t end) {
  for (std::size_t step = begin; step < end; ++step) interpreter_.run(step);
}

void LoopRun::iterate(std::int64_t times) {
  for (std::int64_t i = 0; i < times && !lenders_.misused(); ++i, ++iterations_) {
    run_steps(body_begin_, body_end_);
  }
}

void LoopRun::iterate_and_watch(std::int64_t times) {
  for (std::int64_t i = 0; i < times && !is_upset(); ++i, ++iterations_) {
    const std::int64_t surprises = interpreter_.surprises();
    run_steps(body_begin_, body_end_);
    turns_refused_ = interpreter_.surprises() > surprises ? turns_refused_ + 1 : 0;
    const HeapTotals heap = meters_.heap();
    lowest_ = {
        std::min(lowest_.blobs, blobs_out()),
        {std::min(lowest_.heap.blocks, heap.blocks), std::min(lowest_.heap.bytes, heap.bytes)}};
  }
}

void LoopRun::iterate_on_threads(std::int64_t times) {
  constexpr int thread_total = 4;
  Host& host = script_.host;
  const HandleMark handles;
  std::latch all_started(thread_total);
  const auto race = [&] {
    Interpreter own = interpreter_.for_another_thread();
    host.unlocked([&] { all_started.arrive_and_wait(); });
    for (std::int64_t i = 0; i < times && !lenders_.misused(); ++i) {
      if (lenders_.outstanding_bytes() > limits_.max_memory / 4) break;
      if (i % 8 == 0 && handles.rise() > 1) break;
      for (std::size_t step = body_begin_; step < body_end_; ++step) own.run(step);
      host.unlocked([] {});
    }
  };
  host.unlocked([&] {
    std::vector<std::jthread> threads;
    threads.reserve(thread_total);
    for (int i = 0; i < thread_total; ++i)
      threads.emplace_back([&] {
        const SignalStack stack;
        host.entered(race);
      });
  });
  iterations_ += times * thread_total;
}

Sample LoopRun::settle_and_read(LoopLength length) {
  const std::int64_t uncollected = script_.host.counter().value_or(0);
  const std::int64_t untrimmed = meters_.heap().bytes;
  script_.host.trim_bounded_caches(false);
  const std::int64_t trimmed = untrimmed - meters_.heap().bytes;
  script_.host.settle();
  if (length != LoopLength::screen && !waited_in_vain_) {
    waited_in_vain_ = !wait_until(script_.host, patience(length == LoopLength::confirming),
                                  [&] { return blobs_out() <= blobs_out_at_start_; });
  }
  // What is freed late touches ever new pages of a heap that is otherwise free.
  if (length == LoopLength::confirming || has_grown_) malloc_trim(0);
  const std::int64_t out = blobs_out();
  Sample sample = meters_.read(length == LoopLength::screen);
  sample.iterations = iterations_;
  sample.blobs_out = out;
  sample.trimmed_bytes = trimmed;
  sample.uncollected_counter = uncollected;
  sample.blobs_dip = lowest_.blobs - start_.blobs;
  sample.blocks_dip = lowest_.heap.blocks - start_.heap.blocks;
  sample.bytes_dip = lowest_.heap.bytes - start_.heap.bytes;
  lowest_ = start_ = {out, meters_.heap()};
  return sample;
}

void LoopRun::record_loop(const Loop& loop) const {
  record(lenders_.job(), {.kind = EventKind::loop_begun, .value = static_cast<int>(loop.length)});
  for (const Sample& sample : loop.samples) {
    record(lenders_.job(), {.kind = EventKind::sampled,
                            .text = {reinterpret_cast<const char*>(&sample), sizeof sample}});
  }
}

Clock::duration LoopRun::measure(Loop& loop) {
  // Room for any loop, so that the samples do not grow the heap that they measure.
  loop.samples.reserve(2 * usual_windows(loop.length) + usual_windows(LoopLength::full) + 2);
  const Schedule schedule = schedule_of(loop.length, limits_);
  const Clock::time_point start = Clock::now();
  const auto allowances = [&](Clock::duration time) {
    return std::chrono::duration<double>(time) / schedule.allowance;
  };
  const auto iterate_some = [this](std::int64_t times) { iterate_and_watch(times); };
  Pacer pacer(limits_.max_memory, usual_windows(loop.length), loop.length != LoopLength::screen);
  blobs_out_at_start_ = blobs_out();
  while (goes_on(loop, {allowances(Clock::now() - start), allowances(pacer.busy())})) {
    const Clock::duration slice = loop.samples.empty() ? schedule.warm_up : schedule.window;
    const bool has_room =
        pacer.run_window(next_window(loop, limits_.iterations), slice, iterate_some);
    if (is_upset()) break;
    // The first calls may have loaded more libraries.
    if (loop.samples.empty()) record_unseen_allocators();
    if (loop.samples.empty() && (loop.length == LoopLength::confirming || is_alone_))
      script_.host.find_bounded_caches();
    loop.samples.push_back(settle_and_read(loop.length));
    if (has_room) continue;
    if (!growth_of(loop).detail) record_unchecked(Why::loop_at_max_memory);
    break;
  }
  record_loop(loop);
  return Clock::now() - start;
}

void LoopRun::examine_growth(const Loop& loop, Clock::duration time) {
  const Growth growth = growth_of(loop);
  const bool is_short = loop.samples.back().iterations - loop.samples.front().iterations <
                        limits_.iterations / 10 * 10;
  const bool looks_for_rare_losses =
      loop.length == LoopLength::full || loop.length == LoopLength::confirming;
  if (is_short && looks_for_rare_losses && !growth.detail && growth.blobs != Trend::rising)
    record_unchecked(Why::loop_shortened);
  if (loop.length == LoopLength::confirming && growth.blobs == Trend::rising &&
      current_tool() == Tool::none)
    return record_leak_site(loop.samples, &Sample::blobs_out);
  if (loop.length == LoopLength::screen && growth.detail.kind == Clause::heap_grows)
    return record_leak_site(loop.samples, &Sample::heap_blocks);
  // The heap of a runtime's own threads says nothing of a counter that a collection brings down.
  if (!growth.detail || loop.length != LoopLength::confirming ||
      growth.detail.kind == Clause::counter_piles_up)
    return;
  if (grows_when_idle(loop, growth.gauge, time)) {
    record_unchecked(Why::grows_when_idle);
  } else if (growth.detail.kind == Clause::heap_grows) {
    record_leak_site(loop.samples, &Sample::heap_blocks);
  } else if (const auto* kind = std::ranges::find(handle_kinds, growth.gauge, &HandleKind::count);
             kind != handle_kinds.end()) {
    name_handles(*kind, loop);
  }
}

void LoopRun::name_handles(const HandleKind& kind, const Loop& loop) {
  const std::int64_t halfway = (loop.samples.front().threads + loop.samples.back().threads) / 2;
  if (kind.count == &Sample::threads &&
      wait_until(script_.host, patience(true), [&] { return thread_count() < halfway; })) {
    return record_unchecked(Why::threads_linger);
  }
  const Strings before = kind.list();
  iterate(std::max<std::int64_t>(iterations_ / 16, 1));
  script_.host.settle();
  const std::string name = commonest_since(kind, before);
  record(lenders_.job(), {.kind = EventKind::handles_named, .text = name});
}

/// A background thread that allocates as time passes is no fault of the exchange.
bool LoopRun::grows_when_idle(const Loop& loop, Reading gauge, Clock::duration time) {
  if (thread_count() == 1) return false;
  constexpr int part = 10;
  const Sample before = meters_.read(false);
  idle(script_.host, time / part);
  script_.host.settle();
  const Sample after = meters_.read(false);
  const std::int64_t rise = loop.samples.back().*gauge - loop.samples.front().*gauge;
  return after.*gauge - before.*gauge > std::max<std::int64_t>(rise / part / 2, 0);
}

/// A turn that is refused is not the exchange that the loop set out to measure.
void LoopRun::record_refusals() {
  if (refuses_every_turn()) {
    const std::string words =
        interpreter_.words_of_surprise([&] { run_steps(body_begin_, body_end_); });
    // An owner that can be exported only once has nothing to loop, and its steps were still judged.
    const bool serves_once = body_begin_ > 0 && iterations_ == enough_refusals + 1;
    record(lenders_.job(), serves_once ? EventKind::unchecked : EventKind::given_up,
           state(Why::began_to_refuse, words));
  } else if (interpreter_.surprises() > 0) {
    record_unchecked(Why::refused_in_loop);
  }
}

void LoopRun::record_leak_site(std::span<const Sample> samples, Reading lost_count) {
  // Only the run that confirms a finding gives it a stack.
  if (!is_alone_) return;
  // Stacks are dear, so run only until some dozens of blocks are lost.
  const std::int64_t ran = samples.back().iterations - samples.front().iterations;
  const std::int64_t lost = samples.back().*lost_count - samples.front().*lost_count;
  const std::int64_t times = lost > 0 ? std::max<std::int64_t>(50 * ran / lost, 20) : 2 * ran;
  const auto lose_blocks = [&] {
    const Clock::time_point end = Clock::now() + 2s * slowdown_of(current_tool());
    for (std::int64_t i = 0; i < std::min(times, 2 * ran) && Clock::now() < end; ++i) iterate(1);
    script_.host.settle();
    flush_released_blobs();
  };
  if (current_tool() == Tool::asan || current_tool() == Tool::valgrind) {
    check_leaks(lenders_.job(), lose_blocks);
    record(lenders_.job(), {EventKind::leaks_checked});
    return;
  }
  BlockTracker tracker(*script_.host.stacks);
  tracker.rehearse([&] { iterate(1); });
  tracker.record(lose_blocks);
  // What a cache has only taken in place of older items is alive too, and does not grow.
  const Clock::time_point end = Clock::now() + 200ms;
  for (std::int64_t i = 0; i < std::min<std::int64_t>(ran, 5000) && Clock::now() < end; ++i)
    iterate(1);
  script_.host.trim_bounded_caches(true);
  script_.host.settle();
  flush_released_blobs();
  const std::vector<LeakSite> sites = tracker.sites();
  if (sites.empty()) return;
  // A collector may keep one large block of its own until it runs again.
  const auto many =
      std::ranges::find_if(sites, [](const LeakSite& site) { return site.blocks.size() >= 10; });
  const LeakSite& likeliest = lost >= 50 && many != sites.end() ? *many : sites.front();
  record(lenders_.job(), {.kind = EventKind::leak_site, .stack = likeliest.stack});
  std::vector<TrackedBlock> blocks;
  for (const LeakSite& site : sites) {
    // What only the last turn has left is not lost.
    if (site.blocks.size() > 2) blocks.insert(blocks.end(), site.blocks.begin(), site.blocks.end());
  }
  // Searching a large heap is slow, and must not pass for a hang of the target's.
  const std::jthread pulse([](const std::stop_token& stop) {
    for (const auto end = Clock::now() + 5min; !stop.stop_requested() && Clock::now() < end;) {
      beat();
      std::this_thread::sleep_for(10ms);
    }
  });
  std::optional<std::string> holder = script_.host.holder_of(likeliest.blocks);
  // Native memory is held through the object that owns it.
  if (holder.value_or("").empty()) holder = script_.host.holder_of(blocks);
  if (!holder) return record_unchecked(Why::grows_by_immortals);
  record(lenders_.job(), {.kind = EventKind::holder_found, .text = *holder});
}

void LoopRun::record_unchecked(Why why) const {
  record(lenders_.job(), EventKind::unchecked, Reason{why});
}

}  // namespace lifetime
