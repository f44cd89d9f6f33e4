#include "harness/twins/count_watch.hpp"

#include <ranges>

#include "harness/hosts/python/snapshot/cpython.hpp"
#include "harness/meters/snapshot/fault_guard.hpp"
#include "harness/meters/snapshot/memory_map.hpp"
#include "harness/meters/snapshot/origins.hpp"
#include "harness/meters/stack_trace.hpp"
#include "harness/twins/page_guard.hpp"
#include "harness/twins/twin_heap.hpp"

namespace lifetime::snapshot {
namespace {

struct WatchedCount {
  Address object = 0;
  std::int32_t count = 0;
};

enum class Changer : std::uint8_t {
  /// No checked code was running.
  outsider,
  /// Checked code has the reference in its hands.
  checked_code,
  /// A function that it has called, which may have stored the reference.
  callee,
  /// Another library, which the interpreter has called in between.
  stranger,
};

struct CountChange {
  Address object = 0;
  /// 0 for a borrowed reference that was given.
  std::int32_t change = 0;
  Changer changer = Changer::outsider;
  std::array<Address, 6> frames{};
  std::uint32_t call = 0;
};

constinit FixedList<WatchedCount, 8> watched_counts;
constinit FixedList<CountChange, 1U << 13U> count_changes;

bool is_counting_function(Address instruction) {
  constexpr Address longest = 96;
  return instruction - address_of(Py_IncRef) < longest ||
         instruction - address_of(Py_DecRef) < longest ||
         std::ranges::any_of(
             cpython.counting_functions,
             [&](Address start) { return instruction - start < longest; });
}

CountChange change_at(Address instruction) {
  StackTrace stack;
  survives([&] { stack = capture_stack(); });
  stack.frames[0] = instruction;
  CountChange found{.call = this_thread.call};
  std::size_t depth = 0;
  bool is_in_library = false;
  bool is_in_callback = false;
  for (const Address frame : std::span(stack.frames).first(stack.depth)) {
    if (own_module().holds(frame) && depth > 0) break;
    if (is_checked_code(frame)) {
      if (depth < found.frames.size()) found.frames[depth++] = frame;
    } else if (depth == 0 && !is_host_code(frame) && !own_module().holds(frame)) {
      is_in_library = true;
    } else if (depth == 0 && is_in_library && is_host_code(frame)) {
      is_in_callback = true;
    }
  }
  if (this_thread.call == 0) return {};
  if (is_checked_code(instruction) || is_counting_function(instruction)) {
    found.changer = depth == 0 ? Changer::outsider : Changer::checked_code;
  } else if (is_in_callback) {
    found.changer = Changer::stranger;
  } else {
    // The function may have jumped to its callee, and left no frame.
    found.changer = Changer::callee;
  }
  return found;
}

/// What a callee takes and gives back within one call adds up to one change.
void add_change(const CountChange& change) {
  auto newest_first = count_changes.all() | std::views::reverse;
  const auto last = std::ranges::find(newest_first, change.object, &CountChange::object);
  if (last != newest_first.end() && change.changer >= Changer::callee &&
      last->changer >= Changer::callee && last->frames == change.frames) {
    last->change += change.change;
    if (change.change > 0) last->changer = change.changer;
  } else {
    count_changes.add(change);
  }
}

/// Checked code drops what it has in its hands, and others drop what was stored.
void cancel(std::vector<const CountChange*>& open, const CountChange& drop) {
  const bool is_by_hand = drop.changer == Changer::checked_code;
  auto newest_first = open | std::views::reverse;
  const auto alike = std::ranges::find_if(newest_first, [&](const CountChange* taken) {
    return (taken->changer == Changer::checked_code) == is_by_hand;
  });
  open.erase(alike == newest_first.end() ? open.end() - 1 : std::prev(alike.base()));
}

/// The interpreter keeps a name at its first use, where no scan looks. A recipe's own is none.
bool may_be_interpreters_name(Address object) {
  const Block block = block_at(object);
  return has_flag(type_of(object), unicode_subclass) &&
         (!block || block.info->period != twin_period || block.info->origin != 0);
}

UnmatchedChange line_of(const CountChange& change, const char* title) {
  UnmatchedChange line{title, {change.frames.begin(), change.frames.end()}, change.call};
  std::erase(line.frames, 0);
  return line;
}

}  // namespace

void watch_count_of(Address object) {
  if (watched_counts.add({object, count_of(object)}))
    guard_pages_of({object, object + object_header_size()});
}

bool has_watched_count(Address page) {
  return std::ranges::any_of(watched_counts.all(), [&](const WatchedCount& watched) {
    return page_floor(watched.object) == page;
  });
}

void note_count_changes(Address instruction, Address page) {
  for (WatchedCount& watched : watched_counts.all()) {
    if (page_floor(watched.object) != page || count_of(watched.object) == watched.count) continue;
    CountChange change = change_at(instruction);
    change.object = watched.object;
    change.change = count_of(watched.object) - watched.count;
    watched.count += change.change;
    add_change(change);
  }
}

void note_given_reference(Address object, bool is_new, Address place) {
  if (std::ranges::count(watched_counts.all(), object, &WatchedCount::object) == 0) return;
  if (!is_new) {
    count_changes.add({object, 0, Changer::checked_code, {place - 1}, this_thread.call});
    return;
  }
  auto newest_first = count_changes.all() | std::views::reverse;
  const auto last = std::ranges::find(newest_first, object, &CountChange::object);
  if (last != newest_first.end() && last->change == 1 && last->frames[0] == place - 1)
    last->changer = Changer::checked_code;
}

CountVerdict unmatched_change_of(Address object, int sign, Address failed_place) {
  if (count_changes.is_full()) return {};
  std::vector<const CountChange*> taken;
  std::vector<const CountChange*> dropped;
  const CountChange* borrowed = nullptr;
  const CountChange* dropped_by_hand = nullptr;
  std::int64_t by_hand = 0;
  for (const CountChange& change : count_changes.all()) {
    if (change.object != object) continue;
    if (change.changer == Changer::checked_code) {
      if (change.change == 0) borrowed = &change;
      by_hand += change.change;
      if (by_hand < 0 && change.change < 0) dropped_by_hand = &change;
    }
    for (std::int32_t i = 0; i < std::min(std::abs(change.change), 64); ++i) {
      if (change.change > 0) {
        taken.push_back(&change);
      } else {
        taken.empty() ? dropped.push_back(&change) : cancel(taken, change);
      }
    }
  }
  const auto is_others = [&](const CountChange* change) {
    const bool is_name =
        sign > 0 && change->changer == Changer::callee && may_be_interpreters_name(object);
    return is_name || change->changer == Changer::stranger ||
           (sign > 0 && change->changer == Changer::outsider) ||
           (change->changer == Changer::callee && change->frames[0] + 1 == failed_place);
  };
  const std::vector<const CountChange*>& unmatched = sign > 0 ? taken : dropped;
  const auto culprit = std::ranges::find_if_not(unmatched, is_others);
  if (culprit == unmatched.end() && !unmatched.empty()) return {true};
  if (sign < 0 && dropped_by_hand) return {false, {line_of(*dropped_by_hand, "dropped")}};
  if (sign < 0 && borrowed) return {false, {line_of(*borrowed, "borrowed")}};
  if (culprit == unmatched.end() || (*culprit)->frames[0] == 0) return {};
  CountVerdict verdict{false, {line_of(**culprit, sign > 0 ? "taken" : "dropped")}};
  // A drop does not say which of the references in hand it gives back.
  constexpr std::size_t most_lines = 3;
  for (const CountChange& other :
       std::span(*culprit, std::to_address(count_changes.all().end()) - *culprit).subspan(1)) {
    const auto has_it = [&](const UnmatchedChange& line) {
      return line.frames.front() == other.frames[0];
    };
    if (sign < 0 || other.object != object || verdict.lines.size() == most_lines) continue;
    if (other.changer == Changer::outsider) break;
    if (other.change > 0 && other.changer == Changer::checked_code &&
        std::ranges::none_of(verdict.lines, has_it))
      verdict.lines.push_back(line_of(other, "taken"));
  }
  return verdict;
}

}  // namespace lifetime::snapshot
