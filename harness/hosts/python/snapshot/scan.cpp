#include "harness/hosts/python/snapshot/scan.hpp"

#include <algorithm>
#include <set>

#include "harness/hosts/python/snapshot/free_threading.hpp"
#include "harness/hosts/python/snapshot/losses.hpp"
#include "harness/hosts/python/snapshot/miscounts.hpp"
#include "harness/meters/snapshot/origins.hpp"
#include "harness/meters/snapshot/quarantine.hpp"

namespace lifetime::snapshot {
namespace {

void add_loss(const Loss& loss, const ObjectGraph& graph, Sightings& sightings) {
  const BlockInfo& info = *loss.block.info;
  const Address object = loss.object ? loss.object->object.address : 0;
  const Sight kind = loss.is_cycle ? Sight::lost_cycle : Sight::lost_blocks;
  Sighting* sighting = nullptr;
  if (const Address type = graph.type_of_dead_object_in(loss.block);
      type != 0 && is_checked_code(field_of(type, TypeField::dealloc))) {
    sighting = &sightings.of_type(kind, info.period, type);
    sighting->function = text("{}.tp_dealloc", name_of_type(type));
  } else if (object == 0 && origin_numbered(info.origin).is_through_callback) {
    // Of what a callback makes, only objects are handed to the extension.
    return;
  } else if (info.origin != 0) {
    sighting = &sightings.at_origin(kind, info.period, info.origin, allocation_title);
  } else if (loss.is_cycle && is_checked_code(field_of(type_of(object), TypeField::dealloc))) {
    sighting = &sightings.of_type(kind, info.period, type_of(object));
  } else if (object != 0 && !loss.object->is_on_idle_stack && !sightings.is_foreign(object)) {
    sighting = sightings.in_period(kind, info.period, object);
  }
  if (!sighting) return;
  ++sighting->count;
  sighting->bytes += loss.bytes;
  if (object != 0 && sighting->object.empty()) sighting->object = describe_object(object, false);
}

void add_misuse(const Misuse& misuse, Sightings& sightings) {
  const BlockInfo& info = misuse.info;
  if (explain_by_theft({misuse.block, misuse.block + info.size}, info.generation, sightings))
    return;
  const Period period = misuse.period != nobodys ? misuse.period : info.period;
  if (period == nobodys) return;
  const Sight kind =
      misuse.kind == Misuse::Kind::freed_twice ? Sight::freed_twice : Sight::written_after_release;
  const std::array<std::pair<const char*, std::uint32_t>, 3> places{
      {{"freed again", misuse.freed_again_at},
       {"freed", misuse.freed_at},
       {allocation_title, info.origin}}};
  Sighting* sighting = nullptr;
  for (const auto& [title, origin] : places) {
    if (origin == 0) continue;
    if (!sighting) {
      sighting = &sightings.at_origin(kind, period, origin, title);
    } else if (sighting->count == 0) {
      sightings.add_stack(*sighting, title, origin);
    }
  }
  if (!sighting) sighting = sightings.in_period(kind, period, 0);
  if (!sighting) return;
  ++sighting->count;
  sighting->bytes = std::max<std::int64_t>(sighting->bytes, info.size);
}

void add_what_is_held(const Memory& memory, const Unreachable& unreachable, Sightings& sightings) {
  struct Holding {
    std::set<Period> periods;
    std::int64_t count = 0;
    std::int64_t bytes = 0;
  };
  std::map<std::pair<Sight, std::uint32_t>, Holding> held;
  const auto add = [&](Sight kind, std::uint32_t origin, Period period, std::size_t bytes) {
    // What Python code makes when an extension calls it is that code's to keep.
    if (origin == 0 || period == nobodys || origin_numbered(origin).is_through_callback) return;
    Holding& holding = held[{kind, origin}];
    holding.periods.insert(period);
    ++holding.count;
    holding.bytes += static_cast<std::int64_t>(bytes);
  };
  memory.for_each_block([&](const Block& block) {
    // An object that is held is mostly a result, which the test or pytest has kept.
    if (block.info->state == BlockState::live && origin_numbered(block.info->origin).is_direct &&
        block.info->kind != BlockKind::object &&
        !std::ranges::binary_search(unreachable.blocks, block.start, {}, &Block::start))
      add(Sight::held_memory, block.info->origin, block.info->period, block.info->size);
  });
  for (const auto& [kind, origin, period, pages] : open_resources()) {
    const auto is_it = [&](const Resource& lost) { return lost.pages.start == pages.start; };
    if (std::ranges::any_of(unreachable.mappings, is_it)) continue;
    add(kind == Resource::Kind::mapping      ? Sight::held_memory
        : kind == Resource::Kind::descriptor ? Sight::held_descriptors
                                             : Sight::held_threads,
        origin, period, pages.end - pages.start);
  }
  for (const auto& [key, holding] : held) {
    if (holding.periods.size() < 2) continue;
    sightings.add_held(key.first, {holding.periods.begin(), holding.periods.end()}, key.second,
                       holding.count, holding.bytes);
  }
}

}  // namespace

ScanResult scan(const Circumstances& circumstances, bool sees_objects, Address stack_in_use,
                const std::function<void(std::span<const Balance>)>& keep) {
  if (const Range unused = stack_in_use != 0 && cpython.is_loaded() ? unused_frames() : Range{};
      unused.end != 0)
    std::fill(&at<char>(unused.start), &at<char>(unused.end), 0);
  count_for_all_threads();
  const Memory memory(stack_in_use);
  Sightings sightings(circumstances);
  ObjectGraph graph(memory, sightings.other_modules(), sees_objects);
  const Unreachable unreachable =
      find_unreachable(memory, graph.knowledge(), circumstances.running);
  ScanResult result{.stale_targets = graph.stale_targets()};
  const std::vector<Loss> losses = losses_in(unreachable, graph, result.lost);

  const std::vector<const Balance*> balances = graph.sorted_balances();
  std::unordered_set<Address> miscounted;
  if (circumstances.running == nobodys) {
    std::unordered_map<Address, std::int64_t> lost_objects;
    for (const Loss& loss : losses) {
      if (loss.object) lost_objects[loss.object->object.address] = loss.bytes;
    }
    miscounted = find_miscounts(balances, lost_objects, sightings);
  }
  for (const Loss& loss : losses) {
    if (!loss.object || !miscounted.contains(loss.object->object.address))
      add_loss(loss, graph, sightings);
  }
  for (const Resource& mapping : unreachable.mappings) {
    Sighting& sighting =
        sightings.at_origin(Sight::lost_mapping, mapping.period, mapping.origin, allocation_title);
    ++sighting.count;
    sighting.bytes += static_cast<std::int64_t>(mapping.pages.end - mapping.pages.start);
    result.lost.push_back(mapping.pages.start);
  }
  for (const Address freed : graph.dangling())
    explain_by_theft({freed, freed + 1}, identity_of(freed).generation, sightings);
  for (const Misuse& misuse : misuses()) add_misuse(misuse, sightings);
  if (circumstances.lists_what_is_held) add_what_is_held(memory, unreachable, sightings);

  result.sightings = sightings.take();
  std::vector<Balance> few;
  for (const Balance* balance : balances) {
    few.emplace_back(*balance).is_reported =
        !miscounted.empty() && miscounted.contains(balance->object.address);
    if (few.size() < 2048 && balance != balances.back()) continue;
    keep(few);
    few.clear();
  }
  return result;
}

}  // namespace lifetime::snapshot
