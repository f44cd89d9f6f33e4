#include "harness/judge/sightings.hpp"

#include <algorithm>

namespace lifetime {
namespace {

ViolationDetail detail_of(Sight kind, std::int64_t count, std::int64_t bytes,
                          const std::string& object) {
  const auto stated = [&](Clause clause) { return state(clause, count, bytes, object); };
  switch (kind) {
    case Sight::lost_blocks: return stated(Clause::blocks_lost);
    case Sight::lost_cycle: return stated(Clause::cycle_lost);
    case Sight::lost_mapping: return stated(Clause::mappings_lost);
    case Sight::surplus: return stated(Clause::references_surplus);
    case Sight::stolen: return stated(Clause::references_missing);
    case Sight::type_kept: return stated(Clause::type_not_released);
    case Sight::freed_twice: return stated(Clause::block_freed_twice);
    case Sight::written_after_release: return stated(Clause::freed_block_written);
    case Sight::read_after_release: return stated(Clause::freed_block_read);
    case Sight::overrun: return stated(Clause::block_overrun);
    case Sight::result_dangles: return stated(Clause::result_dangles);
    case Sight::result_on_stack: return stated(Clause::buffer_on_stack);
    case Sight::exception_missing: return stated(Clause::exception_missing);
    case Sight::exception_ignored: return stated(Clause::exception_ignored);
    case Sight::member_not_traversed: return stated(Clause::member_not_traversed);
    case Sight::type_not_traversed: return stated(Clause::type_not_traversed);
    case Sight::no_collector_support: return stated(Clause::no_collector_support);
    case Sight::memory_piles_up: return stated(Clause::memory_piles_up);
    case Sight::size_piles_up: return stated(Clause::size_piles_up);
    case Sight::descriptors_pile_up: return stated(Clause::descriptors_pile_up);
    case Sight::threads_pile_up: return stated(Clause::threads_pile_up);
    case Sight::held_memory: return stated(Clause::memory_held);
    case Sight::held_descriptors: return stated(Clause::descriptors_held);
    case Sight::held_threads: return stated(Clause::threads_held);
    case Sight::signalled: return state(Clause::died_of_signal, count, "process");
    case Sight::exited: return state(Clause::exited, count, "process");
    case Sight::killed: return {Clause::killed};
  }
  return {};
}

bool is_alike(const Stack& one, const Stack& other) {
  return one.title == other.title &&
         (one.location.empty() ? one.frames == other.frames : one.location == other.location);
}

}  // namespace

void add_stacks(std::vector<Stack>& stacks, const std::vector<Stack>& more) {
  constexpr std::size_t most = 8;
  for (const Stack& stack : more) {
    const auto is_it = [&](const Stack& known) { return is_alike(known, stack); };
    if (!stack.frames.empty() && stack.when.empty() &&
        std::ranges::count(stacks, "", &Stack::when) < std::ptrdiff_t{most} &&
        std::ranges::none_of(stacks, is_it))
      stacks.push_back(stack);
  }
  std::ranges::stable_sort(stacks, {}, [](const Stack& one) {
    return std::pair(!one.when.empty(), one.title == function_title && one.when.empty());
  });
}

void add_twins_stacks(std::vector<Stack>& stacks, std::vector<Stack> more,
                      const std::string& when) {
  constexpr std::size_t most = 64;
  const auto others =
      std::ranges::find_if(more, [](const Stack& one) { return !one.when.empty(); });
  const auto add_place = [&](std::span<const Stack> place, const std::string& words) {
    const auto is_known = [&](const Stack& stack) {
      return stack.frames.empty() || std::ranges::any_of(stacks, [&](const Stack& known) {
               return is_alike(known, stack);
             });
    };
    if (stacks.size() >= most || std::ranges::all_of(place, is_known)) return;
    for (const Stack& stack : place) stacks.emplace_back(stack).when = words;
  };
  if (when.empty()) {
    add_stacks(stacks, more);
  } else if (others != more.begin()) {
    std::vector place{more.front()};
    const auto failed = std::ranges::find(more.begin() + 1, others, failure_title, &Stack::title);
    if (failed != others) place.push_back(*failed);
    add_place(place, when);
  }
  for (auto next = others; next != more.end();) {
    const auto first = next++;
    if (next != more.end() && next->title == failure_title && first->title != failure_title) ++next;
    add_place({first, next}, first->when);
  }
}

void add_sighting(std::vector<Violation>& violations, Sighting sighting, std::string function) {
  for (Stack& stack : sighting.stacks) stack.call = sighting.function;
  Violation added = violation_of(detail_of(sighting.kind, 0, 0, ""));
  added.function = std::move(function);
  // It is real, but may be another library's or another test's.
  if (sighting.link >= Link::test_among_others) added.severity = Severity::warning;
  if (sighting.provocation >= Provocation::own_code) added.severity = Severity::warning;
  added.is_deep = sighting.provocation != Provocation::none;
  added.when = sighting.when;
  added.script = sighting.script;
  auto known = std::ranges::find_if(violations, [&](const Violation& other) {
    return std::tie(other.rule, other.severity, other.function) ==
           std::tie(added.rule, added.severity, added.function);
  });
  if (known != violations.end() && known->script.empty()) known->script = sighting.script;
  // Each twin shows the cost of one call anew, so it only adds its lines.
  if (known != violations.end() && added.is_deep)
    return add_twins_stacks(known->stacks, sighting.stacks, sighting.when);
  if (known == violations.end()) known = violations.insert(known, std::move(added));
  const bool is_first = known->count == 0 && known->stacks.empty();
  known->count += sighting.count;
  known->bytes += sighting.bytes;
  known->is_untraced = sighting.link != Link::call;
  add_stacks(known->stacks, sighting.stacks);
  if (is_first) {
    known->detail = detail_of(sighting.kind, known->count, known->bytes, sighting.object);
  } else if (known->detail.fields.size() == 3) {
    known->detail = state(known->detail.kind, known->count, known->bytes, known->detail.fields[2]);
  }
}

std::vector<Sighting> plainest_first(std::vector<Sighting> sightings) {
  std::ranges::stable_sort(sightings, {}, [](const Sighting& one) {
    const bool is_twins = one.provocation != Provocation::none;
    return std::tuple(one.provocation, one.rank, one.when,
                      is_twins && !one.stacks.empty() ? one.stacks.back().frames : Strings{});
  });
  return sightings;
}

void add_sightings_of_case(std::vector<Violation>& violations,
                           const std::vector<Sighting>& sightings) {
  std::vector<Violation> sighted;
  for (const Sighting& sighting : sightings) add_sighting(sighted, sighting, "");
  for (Violation& proved : sighted) {
    // The worker has seen a loss in two calls, and anything else is proved by one.
    proved.confirmation = Confirmation::repeated;
    if (proved.detail.kind == Clause::mappings_lost)
      std::erase_if(violations,
                    [](const Violation& other) { return other.rule == Rule::rss_growth; });
    const auto same = std::ranges::find(violations, proved.rule, &Violation::rule);
    if (same == violations.end()) {
      violations.push_back(std::move(proved));
    } else if (is_growth(proved.rule) || keeps_something(proved.rule)) {
      // The ledger knows the parameter's name.
      if (same->detail.kind == Clause::argument_referenced) proved.detail = same->detail;
      *same = std::move(proved);
    }
  }
}

}  // namespace lifetime
