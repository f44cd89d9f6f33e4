#include "harness/meters/snapshot/quarantine.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "harness/meters/snapshot/memory_map.hpp"
#include "harness/meters/snapshot/origins.hpp"

namespace lifetime::snapshot {
namespace {

/// Twice as much is held in all. More would fail the tests that watch their own memory.
constexpr std::size_t largest_held = std::size_t{512} << 10;

struct Held {
  Address start = 0;
  std::uint32_t checksum = 0;
  std::uint32_t freed_at = 0;
  Period period = nobodys;
  std::uint32_t slot = 0;

  Block block() const { return block_in_slot(size_class_at(start), slot); }
};

constinit std::array<Misuse, 1024> misuse_list;
constinit std::size_t misuse_count = 0;

/// A loop repeats one misuse, which must not crowd out the others.
void note_misuse(const Misuse& misuse) {
  const bool is_known = std::ranges::any_of(misuses(), [&](const Misuse& other) {
    return other.kind == misuse.kind && other.period == misuse.period &&
           other.info.origin == misuse.info.origin && other.freed_at == misuse.freed_at;
  });
  if (!is_known && misuse_count < misuse_list.size()) misuse_list[misuse_count++] = misuse;
}

std::uint32_t checksum_of(Address start, const BlockInfo& info) {
  // What is written late to a block of the host's is a count or a field, and its strings are long.
  constexpr std::uint32_t longest_head = 128;
  const bool is_hosts = info.kind != BlockKind::native && !origin_numbered(info.origin).is_direct;
  const Address end = start + (is_hosts ? std::min(info.size, longest_head) : info.size);
  std::uint64_t sum = 0;
  std::uint64_t weighted = 0;
  for (Address word = start; word < end; word += 8) {
    sum += at<std::uint64_t>(word);
    weighted += sum;
  }
  return static_cast<std::uint32_t>((sum * 0x9e3779b97f4a7c15 + weighted) * 0xff51afd7ed558ccd >>
                                    32U);
}

void look_for_change(Held& held, const BlockInfo& info) {
  const std::uint32_t now = checksum_of(held.start, info);
  if (std::exchange(held.checksum, now) != now)
    note_misuse(
        {Misuse::Kind::written_after_release, held.start, info, held.period, held.freed_at});
}

class Queue {
 public:
  void hold(const Block& block, std::uint32_t origin) {
    while (count_ == held_.size() || bytes_ + block.info->size > 2 * largest_held) release_oldest();
    block.info->state = BlockState::held_back;
    bytes_ += block.info->size;
    item(count_++) = {block.start, checksum_of(block.start, *block.info), origin, period_here(),
                      block.slot};
  }

  void check() {
    for (std::size_t i = 0; i < count_; ++i) look_for_change(item(i), *item(i).block().info);
  }

  std::uint32_t where_freed(Address start) {
    for (std::size_t i = count_; i-- > 0;) {
      if (item(i).start == start) return item(i).freed_at;
    }
    return 0;
  }

 private:
  Held& item(std::size_t age) { return held_[(first_ + age) % held_.size()]; }

  void release_oldest() {
    constexpr std::size_t ahead = 8;
    if (count_ > ahead) {
      __builtin_prefetch(&at<char>(item(ahead).start));
      __builtin_prefetch(item(ahead).block().info);
    }
    const Block block = item(0).block();
    look_for_change(item(0), *block.info);
    bytes_ -= block.info->size;
    recycle(block);
    ++first_;
    --count_;
  }

  std::array<Held, 8192> held_;
  std::size_t first_ = 0;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
};

constinit Queue held_blocks;

struct OldBlock {
  Held held;
  std::uint32_t size = 0;
  void (*release)(void*) = nullptr;
};

struct OldBlocks {
  std::unordered_map<Address, OldBlock> held;
  std::size_t bytes = 0;
};

void retire(Range block, void (*release)(void*)) {
  wipe(block);
  if (release) release(&at<char>(block.start));
}

void retire_old_blocks(OldBlocks& old) {
  for (auto& [start, block] : old.held) {
    {
      const std::scoped_lock locked(heap_lock);
      look_for_change(block.held, {{}, block.size});
    }
    retire({start, start + block.size}, block.release);
  }
  old = {};
}

}  // namespace

void free_block(const Block& block, std::uint32_t origin) {
  const std::scoped_lock locked(heap_lock);
  BlockInfo& info = *block.info;
  if (!info.is_allocated()) {
    Misuse misuse{Misuse::Kind::freed_twice,
                  block.start,
                  info,
                  period_here(),
                  held_blocks.where_freed(block.start),
                  origin};
    if (info.state == BlockState::free) misuse.info.size = 0;
    return note_misuse(misuse);
  }
  // Most blocks by far are only ever seen by the host.
  const bool is_native =
      origin != 0 || info.origin != 0 || info.is_exposed || info.kind == BlockKind::native;
  if (is_native && info.size <= largest_held && is_observing) {
    held_blocks.hold(block, origin);
  } else {
    recycle(block);
  }
}

void free_old_block(Range block, std::uint32_t origin, void (*release)(void*)) {
  const std::size_t size = (block.end - block.start) / 8 * 8;
  if (size > largest_held || !is_observing) return retire(block, release);
  const std::scoped_lock locked(records_lock);
  auto& old = lasting<OldBlocks>();
  if (const auto first = old.held.find(block.start); first != old.held.end()) {
    const std::scoped_lock noting(heap_lock);
    return note_misuse({Misuse::Kind::freed_twice,
                        block.start,
                        {{}, first->second.size},
                        period_here(),
                        first->second.held.freed_at,
                        origin});
  }
  old.bytes += size + sizeof(OldBlock);
  if (old.bytes > 2 * largest_held) retire_old_blocks(old);
  old.held[block.start] = {
      {block.start, checksum_of(block.start, {{}, static_cast<std::uint32_t>(size)}), origin,
       period_here()},
      static_cast<std::uint32_t>(size),
      release};
}

void check_quarantine() {
  const std::scoped_lock locked(records_lock);
  retire_old_blocks(lasting<OldBlocks>());
  const std::scoped_lock checking(heap_lock);
  held_blocks.check();
}

std::span<const Misuse> misuses() { return {misuse_list.data(), misuse_count}; }

void forget_misuses() {
  const std::scoped_lock locked(heap_lock);
  misuse_count = 0;
}

}  // namespace lifetime::snapshot
