#include "harness/meters/free_watch.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>

#include "harness/meters/heap_counter.hpp"
#include "harness/meters/tool_link.hpp"

namespace lifetime {
namespace {

struct Slot {
  std::atomic<std::uintptr_t> address;
  std::atomic<bool> freed;
};

std::array<Slot, 64> slots;
int watch_count = 0;

void on_free(void* block, std::size_t size) noexcept {
  for (Slot& slot : slots) {
    if (slot.address - reinterpret_cast<std::uintptr_t>(block) < size) slot.freed = true;
  }
}

struct HeldBlock {
  std::atomic<void*> block;
  std::atomic<std::size_t> size;
};

std::array<HeldBlock, 1024> held_blocks;
/// Past the end, unless a quarantine is open.
std::atomic<std::size_t> next_held = held_blocks.size();

bool hold_back(void* block, std::size_t size) noexcept {
  const std::size_t index = next_held++;
  if (index >= held_blocks.size()) return false;
  held_blocks[index].size = size;
  held_blocks[index].block = block;
  return true;
}

constexpr HeapObserver free_observer{[](void*, std::size_t) noexcept {}, on_free, hold_back};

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
    count_watches(1);
    return;
  }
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
  next_held = 0;
  count_watches(1);
}

Quarantine::~Quarantine() {
  next_held = held_blocks.size();
  count_watches(-1);
  for (HeldBlock& held : held_blocks) std::free(held.block.exchange(nullptr));
}

bool Quarantine::holds(const void* address) {
  return std::ranges::any_of(held_blocks, [&](const HeldBlock& held) {
    const auto start = reinterpret_cast<std::uintptr_t>(held.block.load());
    return start != 0 && reinterpret_cast<std::uintptr_t>(address) - start < held.size;
  });
}

}  // namespace lifetime
