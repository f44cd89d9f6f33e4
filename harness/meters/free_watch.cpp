#include "harness/meters/free_watch.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <span>

#include "harness/meters/heap_counter.hpp"
#include "harness/meters/recorder.hpp"
#include "harness/meters/tool_link.hpp"

namespace lifetime {
namespace {

struct Slot {
  std::atomic<std::uintptr_t> address;
  std::atomic<bool> freed;
};

std::array<Slot, 1024> slots;
/// No slot from here on has ever been used.
std::atomic<std::size_t> slots_reached;
int watch_count = 0;

bool is_in(const Slot& slot, const void* block, std::size_t size) {
  return slot.address - reinterpret_cast<std::uintptr_t>(block) < size;
}

void on_free(void* block, std::size_t size) noexcept {
  for (Slot& slot : std::span(slots).first(slots_reached)) {
    if (is_in(slot, block, size)) slot.freed = true;
  }
}

struct HeldBlock {
  /// Set last, and through `atomic_ref`: a million atomics are too many to initialise as constants.
  void* block;
  std::size_t size;
  void (*release)(void*);
};

std::array<HeldBlock, std::size_t{1} << 20> held_blocks;
constexpr std::size_t most_bytes_held = std::size_t{256} << 20;
std::atomic<std::size_t> bytes_held;
std::atomic<bool> quarantine_is_open;
std::atomic<std::size_t> next_held;

std::span<HeldBlock> blocks_held() {
  return {held_blocks.data(), std::min(next_held.load(), held_blocks.size())};
}

bool has_room() { return next_held < held_blocks.size() && bytes_held < most_bytes_held; }

bool hold_back(void* block, std::size_t size, void (*release)(void*)) noexcept {
  if (!quarantine_is_open || !has_room()) return false;
  bytes_held += size;
  const std::size_t index = next_held++;
  if (index >= held_blocks.size()) return false;
  held_blocks[index].size = size;
  held_blocks[index].release = release;
  std::atomic_ref(held_blocks[index].block) = block;
  return true;
}

bool is_of_interest(void* block, std::size_t size) noexcept {
  return (quarantine_is_open && has_room()) ||
         std::ranges::any_of(std::span(slots).first(slots_reached),
                             [&](const Slot& slot) { return is_in(slot, block, size); });
}

constexpr HeapObserver free_observer{[](void*, std::size_t) noexcept {}, on_free, hold_back,
                                     is_of_interest};

void count_watches(int change) {
  watch_count += change;
  if (lifetime_check_heap_observe)
    lifetime_check_heap_observe(watch_count > 0 ? &free_observer : nullptr);
}

}  // namespace

FreeWatch::FreeWatch(const void* address, std::string_view part) : address_(address), part_(part) {
  if (!lifetime_check_heap_observe || !address) return;
  for (std::size_t index = 0; index < slots.size(); ++index) {
    if (slots[index].address != 0) continue;
    slots[index].freed = Quarantine::holds(address);
    slots[index].address = reinterpret_cast<std::uintptr_t>(address);
    slot_ = index;
    slots_reached = std::max(slots_reached.load(), index + 1);
    count_watches(1);
    return;
  }
  note_unchecked(Why::watches_full);
}

FreeWatch::~FreeWatch() {
  if (!slot_) return;
  slots[*slot_].address = 0;
  count_watches(-1);
}

bool FreeWatch::was_freed() const {
  return slot_ ? slots[*slot_].freed.load() : address_ && tool_knows_freed(address_);
}

Quarantine::Quarantine() {
  quarantine_is_open = true;
  count_watches(1);
}

Quarantine::~Quarantine() {
  quarantine_is_open = false;
  count_watches(-1);
  if (!has_room()) note_unchecked(Why::quarantine_full);
  for (HeldBlock& held : blocks_held()) {
    if (void* block = std::atomic_ref(held.block).exchange(nullptr)) held.release(block);
  }
  next_held = 0;
  bytes_held = 0;
}

bool Quarantine::holds(const void* address) {
  return std::ranges::any_of(blocks_held(), [&](HeldBlock& held) {
    const auto start = reinterpret_cast<std::uintptr_t>(std::atomic_ref(held.block).load());
    return start != 0 && reinterpret_cast<std::uintptr_t>(address) - start < held.size;
  });
}

}  // namespace lifetime
