#include "harness/subjects/program/portions.hpp"

#include "harness/hosts/python/snapshot/border.hpp"
#include "harness/hosts/python/snapshot/free_threading.hpp"
#include "harness/hosts/python/snapshot/holders.hpp"
#include "harness/hosts/python/snapshot/lines.hpp"
#include "harness/hosts/python/snapshot/losses.hpp"
#include "harness/hosts/python/snapshot/snapshot.hpp"
#include "harness/meters/snapshot/origins.hpp"
#include "harness/meters/snapshot/quarantine.hpp"
#include "harness/model/errors.hpp"
#include "harness/model/observation.hpp"

namespace lifetime::snapshot {
namespace {

struct Blocks {
  std::int64_t count = 0;
  std::int64_t bytes = 0;
  std::map<std::uint32_t, std::int64_t> births;
  std::map<std::uint32_t, std::int64_t> origins;
  Address object = 0;
  /// The calls that were seen to take a reference to its objects, and how often.
  std::map<std::uint32_t, std::int64_t> takers;
  std::map<std::uint32_t, std::uint32_t> lines_of_takers;
};

std::uint32_t heaviest_in(const std::map<std::uint32_t, std::int64_t>& weights) {
  const auto found =
      std::ranges::max_element(weights, {}, [](auto& entry) { return entry.second; });
  return found == weights.end() ? 0 : found->first;
}

bool is_own_library(const std::string& frame) {
  return !frame.starts_with(named_frame_mark) && !frame.starts_with("/usr/") &&
         !frame.starts_with("/bin/") && frame.find("/lib/") == std::string::npos &&
         frame.find("/lib64/") == std::string::npos &&
         frame.find("-packages/") == std::string::npos;
}

Address lose_a_block(Period period) {
  this_thread.wants_new_slots = true;
  const Address start = address_of(allocate_block(24, 16, BlockKind::native, 0));
  if (start != 0) block_at(start).info->period = period;
  return start;
}

class PortionSearch {
 public:
  PortionSearch(Period first, Address planted)
      : first_(first),
        graph_(memory_, sightings_.other_modules(), sees_objects()),
        unreachable_(find_unreachable(memory_, graph_.knowledge(), nobodys)) {
    if (!std::ranges::binary_search(unreachable_.blocks, planted, {}, &Block::start))
      throw CannotCheck("it has missed a planted loss");
  }

  void add_what_is_lost() {
    std::map<std::pair<Sight, std::uint32_t>, Blocks> groups;
    std::vector<Address> all;
    for (const Loss& loss : losses_in(unreachable_, graph_, all)) {
      const BlockInfo& info = *loss.block.info;
      if (!is_ours(info.origin, info.period)) continue;
      Blocks& blocks =
          groups[{loss.is_cycle ? Sight::lost_cycle : Sight::lost_blocks, info.origin}];
      add(blocks, info.origin, info.period, loss.bytes);
      if (loss.object) blocks.object = loss.object->object.address;
      add_takers(blocks,
                 loss.object ? loss.object->object : identity_in(loss.block, loss.block.start));
    }
    for (const auto& [kind, origin, period, pages] : unreachable_.mappings) {
      if (is_ours(origin, period))
        add(groups[{Sight::lost_mapping, origin}], origin, period, pages.end - pages.start);
    }
    for (const Misuse& misuse : misuses()) {
      if (const std::uint32_t origin = misuse.freed_again_at; is_ours(origin, misuse.period))
        add(groups[{Sight::freed_twice, origin}], origin, misuse.period, 0);
    }
    for (const auto& [key, blocks] : groups) add_loss(key.first, key.second, blocks);
  }

  void add_what_is_held(Period first_young) {
    constexpr std::int64_t least_bytes = 8 << 10;
    const Holders holders(memory_, graph_, sightings_, [&](const Block& block) {
      return block.info->origin != 0 && block.info->period >= first_young ? room_of(block) : 0;
    });
    std::unordered_map<Holders::Node, Blocks> groups;
    std::vector<std::int64_t> totals(last_origin() + 1);
    memory_.for_each_block([&](const Block& block) {
      const BlockInfo& info = *block.info;
      if (!is_ours(info.origin, info.period)) return;
      totals[info.origin] += static_cast<std::int64_t>(room_of(block));
      if (holders.holder_of(block) != Holders::none)
        add(groups[holders.holder_of(block)], info.origin, info.period, room_of(block));
    });
    for (const auto& [node, blocks] : groups) {
      if (blocks.bytes < least_bytes) continue;
      Portion& portion = add_portion(Sight::held_memory, blocks);
      const Holder holder = holders.describe(node);
      portion.holder = holder.path;
      portion.held_by = holder.chain;
      portion.is_bounded = holder.is_bounded;
      if (!holder.place.empty()) portion.sighting.stacks.push_back({holder_title, {holder.place}});
      for (const auto& [origin, bytes] : blocks.origins)
        (4 * bytes >= 3 * totals[origin] ? portion.whole_origins : portion.shared_origins)
            .push_back(origin);
    }
  }

  void add_resources(const std::vector<Resource>& resources) {
    std::map<std::pair<Resource::Kind, std::uint32_t>, Blocks> groups;
    for (const auto& [kind, origin, period, pages] : resources) {
      const bool is_mapping = kind == Resource::Kind::mapping;
      const auto is_it = [start = pages.start](const Resource& lost) {
        return lost.pages.start == start;
      };
      if (is_ours(origin, period) &&
          (!is_mapping || std::ranges::none_of(unreachable_.mappings, is_it)))
        add(groups[{kind, origin}], origin, period, is_mapping ? pages.end - pages.start : 1);
    }
    for (const auto& [key, blocks] : groups) {
      add_portion(key.first == Resource::Kind::mapping      ? Sight::size_piles_up
                  : key.first == Resource::Kind::descriptor ? Sight::held_descriptors
                                                            : Sight::held_threads,
                  blocks);
    }
  }

  std::vector<Portion> take() { return std::move(portions_); }

 private:
  bool is_ours(std::uint32_t origin, Period period) const {
    return origin != 0 && period >= first_;
  }

  void add(Blocks& blocks, std::uint32_t origin, Period period, std::size_t size) const {
    const auto bytes = static_cast<std::int64_t>(size);
    ++blocks.count;
    blocks.bytes += bytes;
    blocks.births[period - first_] += bytes;
    blocks.origins[origin] += bytes;
  }

  static void add_takers(Blocks& blocks, Identity object) {
    const auto moves = noted_moves().find(object.key());
    if (moves == noted_moves().end()) return;
    for (const Move& move : moves->second) {
      if (move.clue < Clue::pointer_dropped) continue;
      blocks.takers[move.function] += move.change;
      blocks.lines_of_takers[move.function] = move.line;
    }
  }

  Portion& add_portion(Sight kind, const Blocks& blocks) {
    Portion& portion = portions_.emplace_back();
    const std::uint32_t origin = heaviest_in(blocks.origins);
    portion.sighting = {.kind = kind, .count = blocks.count, .bytes = blocks.bytes};
    if (const std::uint32_t call = origin_numbered(origin).call)
      portion.sighting.function = function_numbered(call).name;
    sightings_.add_stack(portion.sighting,
                         kind == Sight::freed_twice ? "freed again" : allocation_title, origin);
    portion.births.assign(blocks.births.begin(), blocks.births.end());
    return portion;
  }

  void add_loss(Sight kind, std::uint32_t origin, const Blocks& blocks) {
    Portion& portion = add_portion(kind, blocks);
    Sighting& sighting = portion.sighting;
    if (blocks.object != 0) sighting.object = describe_object(blocks.object, false);
    const std::uint32_t taker = heaviest_in(blocks.takers);
    if (kind == Sight::lost_blocks && taker != 0 && blocks.takers.at(taker) > 0) {
      sighting.kind = Sight::surplus;
      sighting.function = function_numbered(taker).name;
      Strings frames = frames_of_line(blocks.lines_of_takers.at(taker));
      frames.insert(frames.begin(), sightings_.frame_at(function_numbered(taker).code));
      sighting.stacks.insert(sighting.stacks.begin(), {"taken", std::move(frames)});
      if (blocks.object == 0) sighting.object = "a native block that counts its references";
    } else if (kind == Sight::lost_blocks && blocks.object != 0 &&
               origin_numbered(origin).call == 0) {
      // Python code cannot lose what it makes.
      sighting.kind = Sight::surplus;
      sighting.link = Link::test;
    }
    portion.is_own = std::ranges::any_of(sighting.stacks, [](const Stack& stack) {
      return std::ranges::any_of(stack.frames, is_own_library);
    });
  }

  Period first_;
  const Memory memory_{0};
  const Sightings sightings_{{}};
  ObjectGraph graph_;
  Unreachable unreachable_;
  std::vector<Portion> portions_;
};

}  // namespace

std::vector<Portion> find_portions(Period first, Period first_young,
                                   const std::vector<Resource>& resources) {
  const Address planted = lose_a_block(first);
  count_for_all_threads();
  PortionSearch search(first, planted);
  search.add_what_is_lost();
  search.add_resources(resources);
  search.add_what_is_held(first_young);
  return search.take();
}

}  // namespace lifetime::snapshot
