#include "harness/meters/leak_site.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <unordered_map>
#include <utility>

#include "harness/meters/failing_allocation.hpp"
#include "harness/meters/heap_counter.hpp"

namespace lifetime {
namespace {

struct Allocation {
  const Frames* stack;
  std::size_t size;
};

struct AllocationTable {
  std::mutex lock;
  std::set<Frames> stacks;
  std::unordered_map<std::uintptr_t, Allocation> live;
};

/// Never destroyed: another thread may be inside the observer when a tracker ends.
AllocationTable& allocation_table() {
  static auto* const table = new AllocationTable;
  return *table;
}

/// Set while blocks are being recorded.
std::atomic<StackSource*> recording_source;

// The table's own allocations come back here; static TLS, since dynamic TLS allocates.
[[gnu::tls_model("initial-exec")]] thread_local bool is_untracked = false;

constexpr HeapObserver tracking_observer{
    [](void* block, std::size_t size) noexcept {
      StackSource* source = recording_source;
      if (is_untracked || !source) return;
      const Untracked own_work;
      const AllocationScope ours(false);
      // Unwinding takes the loader's lock, whose holder may be waiting for the table.
      Frames frames = source->capture();
      AllocationTable& table = allocation_table();
      const std::scoped_lock lock(table.lock);
      table.live[reinterpret_cast<std::uintptr_t>(block)] = {
          &*table.stacks.insert(std::move(frames)).first, size};
    },
    [](void* block, std::size_t) noexcept {
      if (is_untracked) return;
      const Untracked own_work;
      const std::scoped_lock lock(allocation_table().lock);
      allocation_table().live.erase(reinterpret_cast<std::uintptr_t>(block));
    },
};

}  // namespace

Untracked::Untracked() : was_untracked_(std::exchange(is_untracked, true)) {}

Untracked::~Untracked() { is_untracked = was_untracked_; }

BlockTracker::BlockTracker(StackSource& stacks) : stacks_(stacks) {
  allocation_table();
  if (lifetime_check_heap_observe) lifetime_check_heap_observe(&tracking_observer);
}

BlockTracker::~BlockTracker() {
  recording_source = nullptr;
  if (lifetime_check_heap_observe) lifetime_check_heap_observe(nullptr);
  AllocationTable& table = allocation_table();
  const std::scoped_lock lock(table.lock);
  table.live = {};
  table.stacks.clear();
}

void BlockTracker::record(const std::function<void()>& work) {
  stacks_.follow([&] {
    recording_source = &stacks_;
    work();
    recording_source = nullptr;
  });
}

std::vector<LeakSite> BlockTracker::sites() const {
  const Untracked own_work;
  std::map<Frames, LeakSite> by_stack;
  {
    const std::scoped_lock lock(allocation_table().lock);
    for (const auto& [address, allocation] : allocation_table().live) {
      LeakSite& site = by_stack[*allocation.stack];
      site.blocks.push_back({address, allocation.size});
      site.bytes += allocation.size;
    }
  }
  std::vector<LeakSite> sites;
  for (auto& [frames, site] : by_stack) {
    site.stack = stacks_.lines_of(frames);
    sites.push_back(std::move(site));
  }
  std::ranges::stable_sort(sites, std::greater{}, &LeakSite::bytes);
  return sites;
}

}  // namespace lifetime
