#include "harness/twins/difference.hpp"

#include <fcntl.h>
#include <sys/syscall.h>

#include <unordered_map>
#include <unordered_set>

#include "harness/hosts/python/snapshot/cpython.hpp"
#include "harness/hosts/python/snapshot/sightings.hpp"
#include "harness/meters/snapshot/memory.hpp"
#include "harness/meters/snapshot/origins.hpp"
#include "harness/meters/snapshot/quarantine.hpp"
#include "harness/meters/snapshot/resources.hpp"
#include "harness/twins/call_sites.hpp"
#include "harness/twins/objects.hpp"
#include "harness/twins/processor.hpp"
#include "harness/twins/twin_heap.hpp"

namespace lifetime::snapshot {
namespace {

bool is_among(const std::vector<Range>& ranges, Address address) {
  const auto next = std::ranges::upper_bound(ranges, address, {}, &Range::end);
  return next != ranges.end() && next->holds(address);
}

/// Those that the twin no longer shares with its parent. Where the kernel does not tell, all.
template <class Visit>
void for_each_own_page(const std::vector<Range>& regions, Visit visit) {
  constexpr std::uint64_t present = std::uint64_t{1} << 63U;
  constexpr std::uint64_t exclusive = std::uint64_t{1} << 56U;
  const Descriptor table(static_cast<int>(
      lifetime_own_call(SYS_openat, AT_FDCWD, as_argument("/proc/self/pagemap"), O_RDONLY)));
  std::array<std::uint64_t, 2048> entries;
  Range known;
  for (auto region = regions.begin(); region != regions.end(); ++region) {
    for (Address page = region->start; page < region->end; page += page_size) {
      if (!known.holds(page)) {
        // One read serves the regions that follow closely.
        const Address limit = page + entries.size() * page_size;
        auto last = region;
        while (last + 1 != regions.end() &&
               (last + 1)->start < std::min(limit, last->end + 64 * page_size))
          ++last;
        known = {page, std::min(limit, last->end)};
        if (pread(table.number(), entries.data(), (known.end - page) / page_size * 8,
                  static_cast<off_t>(page / page_size * 8)) <= 0)
          entries.fill(present | exclusive);
      }
      if ((~entries[(page - known.start) / page_size] & (present | exclusive)) == 0) visit(page);
    }
  }
}

/// What has changed for one address.
struct Tally {
  std::int32_t count = 0;
  std::int32_t gained = 0;
  std::int32_t vanished = 0;
  /// Those of them that were in a block or a library, where few words are stale.
  std::int32_t dropped = 0;
};

std::uint64_t mixed(std::initializer_list<std::uint64_t> parts) {
  std::uint64_t hash = 0;
  for (const std::uint64_t part : parts) hash = (hash + part) * 0x9e3779b97f4a7c15;
  return hash;
}

class Difference {
 public:
  explicit Difference(const MemoryBefore& before) : before_(before), unused_(unused_frames()) {}

  Suspects suspects() {
    for_each_own_page(before_.regions(), [&](Address page) { compare(page); });
    for (const FreedBlock& freed : twin_heap().freed_old_blocks().all())
      subtract(block_at(freed.start));
    add_new_blocks();
    for (const auto& [address, tally] : tallies_) examine_old(address, tally);
    const auto is_new = [](const Resource& one) {
      return one.kind == Resource::Kind::mapping && one.period == twin_period;
    };
    if (!misuses().empty() || twin_heap().freed_old_blocks().is_full() ||
        std::ranges::any_of(open_resources(), is_new))
      add({});
    return found_;
  }

 private:
  static bool is_new(const Block& block) {
    return block.slot >= twin_heap().old_slots_of(block.size_class) ||
           block.info->period == twin_period;
  }

  void add(const Suspect& suspect) {
    if (std::ranges::count(found_.all(), suspect.signature, &Suspect::signature) == 0)
      found_.add(suspect);
  }

  /// Null for a word that cannot be a pointer. A pointer into a block counts for its object.
  Tally* tally_for(Address word) {
    const Address address = untagged(word) & ~Address{7};
    const Block block = block_at(address);
    if (!block) return before_.holds(address) ? &tallies_[address] : nullptr;
    const Address object = block.info->is_allocated() ? object_in(block) : 0;
    if (object != 0 && address != object) return nullptr;
    return &tallies_[block.info->kind == BlockKind::object && !block.info->is_allocated() ? address
                     : object != 0 ? object
                                   : block.start];
  }

  void note_gained(Address word) {
    if (Tally* tally = tally_for(word)) ++tally->gained;
  }

  void note_vanished(Address word, bool is_dropped) {
    Tally* tally = tally_for(word);
    if (!tally) return;
    ++tally->vanished;
    tally->dropped += is_dropped ? 1 : 0;
  }

  std::int32_t count_before(Address object) const {
    std::array<Address, 4> header{};
    before_.read(object, header.data(), object_header_size());
    return has_bit(address_of(&header), deferred_bit) ? not_counted : count_of(address_of(&header));
  }

  void note_count(Address object) {
    if (object == 0) return;
    if (const std::int32_t before = count_before(object);
        is_counted(before) && !is_immortal(object))
      tallies_[object].count = count_of(object) - before;
  }

  void compare(Address page) {
    std::array<Address, page_size / 8> old;
    if (!before_.read(page, old.data(), page_size)) return;
    for (Address place = page; const Address word : old) {
      if (at<Address>(place) != word && !unused_.holds(place)) note_change(place, word);
      place += 8;
    }
  }

  void note_change(Address place, Address old) {
    const Block block = block_at(place);
    if (block ? is_new(block) || !block.info->is_allocated() || block.info->kind == BlockKind::own
              : block_range.holds(place))
      return;
    const Address holder = block ? object_in(block) : 0;
    if (holder != 0 && place - holder < type_offset) return note_count(holder);
    if (!block && std::abs(static_cast<std::int32_t>(at<Address>(place) - old)) < 1 << 20) {
      for (Address offset = 0; offset < type_offset; offset += 8) {
        if (before_.holds(place - offset) && is_object(place - offset)) note_count(place - offset);
      }
    }
    // What is on a free list owns nothing.
    if (holder != 0 && count_of(holder) == 0) return note_vanished(old, false);
    note_gained(at<Address>(place));
    note_vanished(old, block || before_.is_in_library(place));
  }

  void subtract(const Block& block) {
    std::vector<Address> words(block.info->size / 8);
    if (!before_.read(block.start, words.data(), 8 * words.size())) return;
    const Address copy = object_among(words, block.info->kind);
    const bool was_dead =
        copy != 0 && count_before(block.start + copy - address_of(words.data())) == 0;
    for (const Address word : words)
      note_vanished(word, !was_dead && (copy != 0 || block.info->origin != 0));
    if (copy == 0) return;
    const Address object = block.start + copy - address_of(words.data());
    if (const std::int32_t count = count_before(object); is_counted(count))
      tallies_[object].count = -count;
  }

  void add_new_blocks() {
    std::vector<Block> live;
    twin_heap().for_each_new_block([&](const Block& block) {
      if (block.info->is_allocated() && block.info->kind != BlockKind::own) live.push_back(block);
    });
    // Only what is reached adds its pointers, so that a lost cycle does not reach itself.
    std::unordered_set<Address> reached;
    std::vector<Block> pending;
    const auto reach = [&](const Block& block) {
      if (block && is_new(block) && block.info->is_allocated() &&
          block.info->kind != BlockKind::own && reached.insert(block.start).second)
        pending.push_back(block);
    };
    for (const Block& block : live) {
      const Address object = object_in(block);
      const bool is_kept = block.info->period == nobodys ||
                           block.info->state == BlockState::reported ||
                           (object != 0 && !is_counted(count_of(object)));
      if (is_kept || tallies_[object != 0 ? object : block.start].gained > 0) reach(block);
    }
    while (!pending.empty()) {
      const Block block = pending.back();
      pending.pop_back();
      if (const Address object = object_in(block); object != 0 && count_of(object) == 0) continue;
      Memory::for_each_word({block.start, block.start + block.info->size},
                            [&](Address, Address word) {
                              if (Tally* tally = tally_for(word)) {
                                ++tally->gained;
                                reach(block_at(word));
                              }
                            });
    }
    examine_new(live, reached);
  }

  void examine_new(const std::vector<Block>& live, const std::unordered_set<Address>& reached) {
    for (const Block& block : live) {
      if (reached.contains(block.start)) continue;
      Memory::for_each_word({block.start, block.start + block.info->size},
                            [&](Address, Address word) { note_gained(word); });
    }
    for (const Block& block : live) {
      const Address object = object_in(block);
      const std::int32_t count = object == 0 ? 0 : count_of(object);
      const bool has_count = is_counted(count) && !has_bit(object, deferred_bit);
      const std::int32_t excess = has_count ? std::max(count - tallies_[object].gained, 0) : 0;
      const bool is_lost = !reached.contains(block.start) && (has_count || block.info->origin != 0);
      if (!is_lost && excess == 0) continue;
      const std::uint64_t signature =
          mixed({checked_frame_of(block.info->origin),
                 has_count ? field_of(type_of(object), TypeField::basic_size) : 0, excess != 0});
      if (excess == 0) {
        add({signature});
      } else {
        const std::uint32_t ordinal = twin_heap().ordinal_of(block);
        add({signature, object, ordinal, static_cast<std::uint32_t>(object - block.start), excess});
      }
    }
  }

  void examine_old(Address address, const Tally& tally) {
    const std::int32_t surplus = tally.count - tally.gained + tally.dropped;
    const std::int32_t missing = -tally.count - tally.vanished;
    const Block block = block_at(address);
    if ((surplus <= 0 && missing <= 0) || (block && is_new(block))) return;
    if (block && !block.info->is_allocated()) {
      if (missing > 0) add({mixed({address, 2}), address, 0, 0, -missing});
    } else if (block ? object_in(block) != 0 : is_object(address)) {
      if (is_counted(count_before(address)) && !is_immortal(address))
        add({mixed({address, surplus > 0}), address, 0, 0, surplus > 0 ? surplus : -missing});
    } else if (block && block.info->origin != 0) {
      add({mixed({address})});
    }
  }

  const MemoryBefore& before_;
  Range unused_;
  std::unordered_map<Address, Tally> tallies_;
  Suspects found_;
};

}  // namespace

MemoryBefore::MemoryBefore() : memory_(open("/proc/self/mem", O_RDONLY)) {
  const Address stack = address_of(__builtin_frame_address(0));
  const TouchedPages touched;
  for (const Region& region : private_regions()) {
    if (!region.is_writable || region.holds(stack) || info_range.holds(region.start)) continue;
    const auto add = [&](Range part) {
      const Range own = own_module();
      for (const Range rest : {Range{part.start, std::min(part.end, page_floor(own.start))},
                               Range{std::max(part.start, own.end), part.end}}) {
        if (rest.start < rest.end) regions_.push_back(rest);
      }
    };
    constexpr Address largest_read_whole = Address{4} << 20;
    region.end - region.start <= largest_read_whole ? add(region) : touched.visit(region, add);
  }
  libraries_ = Sightings(Circumstances{}).other_modules();
}

bool MemoryBefore::read(Address start, void* copy, std::size_t size) const {
  return std::cmp_equal(pread(memory_.number(), copy, size, static_cast<off_t>(start)), size);
}

bool MemoryBefore::holds(Address address) const { return is_among(regions_, address); }

bool MemoryBefore::is_in_library(Address address) const { return is_among(libraries_, address); }

Suspects suspects_since(const MemoryBefore& before) { return Difference(before).suspects(); }

}  // namespace lifetime::snapshot
