// Unwinding takes microseconds, and a suite allocates millions of blocks. So the unwinder is only
// asked how large each frame is, once, and later walks step from return address to return address.

#include "harness/meters/snapshot/origins.hpp"

#include <sys/auxv.h>
#include <unwind.h>

#include <algorithm>
#include <mutex>
#include <span>
#include <utility>

#include "harness/meters/snapshot/fault_guard.hpp"
#include "harness/meters/snapshot/memory_map.hpp"
#include "harness/meters/snapshot/recent_numbers.hpp"
#include "harness/meters/snapshot/recent_walks.hpp"

namespace lifetime::snapshot {
namespace {

enum class Code : std::uint8_t { other, host, evaluator, checked, loader };

constexpr int most_steps = 96;
constexpr Address farthest = Address{1} << 20;

constinit Range host_module;
constinit Range loader_module;
constinit Address host_evaluator = 0;
constinit std::array<Range, 1024> checked_modules;
constinit std::atomic<std::size_t> checked_count = 0;
constinit std::atomic<bool> has_unbordered_activity = false;

struct KnownFrame {
  static constexpr unsigned size_bits = 14;

  Address code_address = 0;
  Code code = Code::other;
  /// In words; 0 for the last frame that can be followed.
  std::uint32_t size = 0;
};

constinit RecentNumbers<15> known_frames;

/// A frame is learnt again when its library has become a checked one.
std::uint64_t key_of_frame(Address code_address) { return hash_with(code_address, checked_count); }

void remember(const KnownFrame& frame) {
  known_frames.put(key_of_frame(frame.code_address),
                   static_cast<std::uint32_t>(frame.code) << KnownFrame::size_bits | frame.size);
}

/// Without a code address if it is not known.
KnownFrame known_frame(Address code_address) {
  const std::uint32_t number = known_frames.find(key_of_frame(code_address));
  if (number == known_frames.unknown) return {};
  return {code_address, static_cast<Code>(number >> KnownFrame::size_bits),
          number % (1U << KnownFrame::size_bits)};
}

/// Puts an origin together, frame by frame.
class Walk {
 public:
  explicit Walk(int checked_frames) : checked_left_(checked_frames) {
    origin_.call = this_thread.call;
  }

  /// Whether it wants another.
  bool add(Address code_address, Code code) {
    // A library that is being loaded may keep what it likes, as an extension may at its import.
    if (code == Code::loader) {
      is_excused_ = true;
      return false;
    }
    if (follows_all_code) return add_of_program(code_address, code);
    if (code == Code::host || code == Code::evaluator) {
      origin_.is_through_callback |= code == Code::evaluator && !has_checked_;
      return origin_.call != 0 && ++steps_ < most_steps;
    }
    origin_.is_direct |= steps_ == 0;
    const bool is_calls_own = origin_.call == 0 || this_thread.call_module.holds(code_address);
    has_checked_ = has_checked_ || code == Code::checked;
    if (code == Code::checked && is_calls_own) {
      has_own_ = true;
      // Outside a native call, the outermost frame has to stand for the function.
      origin_.frames[std::min(depth_++, origin_.frames.size() - 1)] = code_address;
      if (--checked_left_ == 0 && origin_.call != 0) return false;
    } else if (depth_ < origin_.frames.size() / 2 && !has_own_) {
      origin_.frames[depth_++] = code_address;
    }
    return ++steps_ < most_steps;
  }

  const Origin* result(std::uint32_t line) {
    origin_.line = line;
    return !is_excused_ && (origin_.call != 0 || line != 0 || has_checked_) ? &origin_ : nullptr;
  }

 private:
  /// The call and the line say where it is, so the nearest frames are enough.
  bool add_of_program(Address code_address, Code code) {
    if (code == Code::evaluator && depth_ == 0) origin_.call = 0;
    if (code == Code::host || code == Code::evaluator)
      return code == Code::host && origin_.call != 0 && ++steps_ < most_steps;
    origin_.is_direct |= steps_++ == 0;
    has_checked_ = true;
    origin_.frames[depth_++] = code_address;
    return --checked_left_ > 0;
  }

  Origin origin_;
  int checked_left_;
  int steps_ = 0;
  std::size_t depth_ = 0;
  bool is_excused_ = false;
  bool has_checked_ = false;
  /// Another checked library, deeper in the call, must leave room for the frames of its own.
  bool has_own_ = false;
};

Address end_of_walk() { return this_thread.call != 0 ? this_thread.call_frame : UINTPTR_MAX; }

/// How far the stack can be read from this frame on.
Address readable_top(Address frame) {
  const Address top = this_thread.call != 0 ? this_thread.call_frame : this_thread.stack_top;
  return top - frame > farthest ? frame : top;
}

/// False at a frame that is not known, or whose size has changed, as with `alloca`.
bool walk_known_frames(Trail& trail, Walk& walk) {
  Address frame = trail.first_frame();
  for (const Address top = readable_top(frame); frame < end_of_walk(); trail.add(frame)) {
    const KnownFrame known = known_frame(Trail::return_address(frame));
    if (known.code_address == 0) return false;
    if (!walk.add(known.code_address, known.code) || known.size == 0) return true;
    frame += known.size * Address{8};
    if (frame > top) return false;
  }
  return frame == end_of_walk();
}

struct Unwinding {
  Address start;
  Walk& walk;
  KnownFrame last{};
  Address last_frame = 0;
  bool is_done = false;
};

Code code_at(Address code_address, Address function) {
  if (is_checked_code(code_address)) return Code::checked;
  if (function == host_evaluator) return Code::evaluator;
  if (is_host_code(code_address) || own_module().holds(code_address)) return Code::host;
  return loader_module.holds(code_address) ? Code::loader : Code::other;
}

_Unwind_Reason_Code learn_frame(_Unwind_Context* context, void* argument) {
  auto& state = *static_cast<Unwinding*>(argument);
  const Address frame = _Unwind_GetCFA(context);
  const Address code_address = _Unwind_GetIP(context);
  if (frame < state.start) return _URC_NO_REASON;
  if (state.last_frame != 0) {
    const Address words = (frame - state.last_frame) / 8;
    state.last.size = code_address != 0 && words < (1U << KnownFrame::size_bits) ? words : 0;
    remember(state.last);
    state.last_frame = 0;
  }
  // What an earlier walk has read of the same stack is still there.
  if (!follows_all_code || this_thread.stack_top - frame > farthest) this_thread.stack_top = frame;
  if (state.is_done || code_address == 0 || frame >= end_of_walk()) return _URC_END_OF_STACK;
  const Code code = code_at(code_address, _Unwind_GetRegionStart(context));
  state.last = KnownFrame{code_address, code, 0};
  state.last_frame = frame;
  state.is_done = !state.walk.add(code_address, code);
  return _URC_NO_REASON;
}

[[gnu::noinline]] void unwind(Address frame, Walk& walk) {
  if (std::exchange(this_thread.is_unwinding, true)) return;
  Unwinding state{frame, walk};
  // Above the first frame of a greenlet lies whatever another has left there.
  survives([&] { _Unwind_Backtrace(learn_frame, &state); });
  if (state.last_frame != 0) remember(state.last);
  this_thread.is_unwinding = false;
}

constinit std::array<Origin, most_origins> origin_list;
constinit std::array<std::atomic<std::uint32_t>, 2 * most_origins> origin_index;
constinit std::uint32_t origin_count = 0;

constinit RecentWalks<14> recent_walks;

std::uint64_t hash_of(const Origin& origin) {
  std::uint64_t hash = (std::uint64_t{origin.call} << 32U) + std::uint64_t{2} * origin.line +
                       (origin.is_through_callback ? 1 : 0);
  for (const Address frame : origin.frames) hash = hash_with(hash, frame);
  return hash;
}

/// 0 if the list has no room for it.
[[gnu::noinline]] std::uint32_t number_for(const Origin& origin, std::uint32_t room) {
  for (std::size_t place = hash_of(origin) >> 46U;; ++place) {
    std::atomic<std::uint32_t>& entry = origin_index[place % origin_index.size()];
    if (entry.load(std::memory_order_acquire) == 0) {
      const std::scoped_lock locked(heap_lock);
      if (entry == 0) {
        if (origin_count + 1 >= room) return 0;
        origin_list[++origin_count] = origin;
        entry = origin_count;
      }
    }
    const std::uint32_t number = entry.load(std::memory_order_acquire);
    const Origin& known = origin_list[number];
    if (known.call == origin.call && known.frames == origin.frames && known.line == origin.line &&
        known.is_through_callback == origin.is_through_callback)
      return number;
  }
}

std::uint32_t number_of_result(Walk& walk) {
  const Origin* origin = walk.result(running_line ? running_line() : 0);
  if (!origin) return 0;
  if (const std::uint32_t number = number_for(*origin, most_origins / 4 * 3)) return number;
  // The rest of the list is kept for origins of one frame, so that no block is left without one.
  return number_for({origin->call, {origin->frames[0]}, origin->line, origin->is_direct},
                    most_origins);
}

[[gnu::noinline]] std::uint32_t walk_from(Address frame, std::uint64_t context,
                                          int checked_frames) {
  Trail trail(frame, context);
  Walk walk(checked_frames);
  if (!walk_known_frames(trail, walk)) {
    unwind(frame, walk = Walk(checked_frames));
    // Any line will do, since the context has it.
    const Origin* origin = walk.result(1);
    if (!origin) return 0;
    (trail = Trail(frame, context)).add_result(hash_of(*origin));
  }
  return recent_walks.get(trail, this_thread.last_walk, [&] { return number_of_result(walk); });
}

}  // namespace

void set_host_code(Range module, Address evaluator) {
  host_module = module;
  host_evaluator = evaluator;
  loader_module = module_around(getauxval(AT_BASE));
}

void add_checked_code(Range module) {
  if (is_checked_code(module.start) || checked_count == checked_modules.size()) return;
  checked_modules[checked_count] = module;
  ++checked_count;
}

bool is_host_code(Address address) { return host_module.holds(address); }

bool is_checked_code(Address address) {
  return address != 0 && !is_host_code(address) &&
         std::ranges::any_of(std::span(checked_modules).first(checked_count),
                             [&](const Range& module) { return module.holds(address); });
}

std::uint32_t origin_above(Address frame, int checked_frames) {
  ++this_thread.heap_turns;
  if (period_here() == nobodys ||
      (!running_line_hash && this_thread.call == 0 && is_host_code(Trail::return_address(frame))))
    return 0;
  const std::uint64_t line = running_line_hash ? running_line_hash() : 0;
  if (line == excused_line) return 0;
  const std::uint64_t context = hash_with(
      line, (std::uint64_t{this_thread.call} << 32U) + (checked_count << 8U) + checked_frames);
  std::uint32_t number =
      recent_walks.foresee({frame, context}, readable_top(frame), this_thread.last_walk);
  if (number == recent_walks.unknown) number = walk_from(frame, context, checked_frames);
  if (number != 0 && this_thread.call == 0 && !has_unbordered_activity)
    has_unbordered_activity = true;
  return number;
}

Origin& origin_numbered(std::uint32_t number) { return origin_list[number]; }

std::uint32_t last_origin() { return origin_count; }

bool take_unbordered_activity() { return has_unbordered_activity.exchange(false); }

}  // namespace lifetime::snapshot
