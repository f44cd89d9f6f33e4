#include "harness/meters/leak_site.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <unordered_map>

#include "harness/meters/heap_counter.hpp"

namespace lifetime {
namespace {

struct Allocation {
  StackTrace stack;
  std::size_t size;
};

std::mutex tracking;
std::unordered_map<void*, Allocation>* live_allocations = nullptr;

// The table's own allocations come back here; static TLS, since dynamic TLS allocates.
[[gnu::tls_model("initial-exec")]] thread_local bool inside_observer = false;

template <class Change>
void change_table(Change change) noexcept {
  if (inside_observer) return;
  inside_observer = true;
  {
    const std::scoped_lock lock(tracking);
    if (live_allocations) change(*live_allocations);
  }
  inside_observer = false;
}

constexpr HeapObserver observer{
    [](void* block, std::size_t size) noexcept {
      if (inside_observer) return;
      // Unwinding takes the loader's lock, whose holder may be waiting for the table.
      const StackTrace stack = capture_stack();
      change_table([&](auto& table) { table[block] = {stack, size}; });
    },
    [](void* block, std::size_t) noexcept {
      change_table([&](auto& table) { table.erase(block); });
    },
};

void track_in(std::unordered_map<void*, Allocation>* table) {
  const std::scoped_lock lock(tracking);
  live_allocations = table;
}

}  // namespace

std::optional<StackTrace> find_leak_site(const std::function<void()>& work) {
  if (!lifetime_check_heap_observe) return std::nullopt;
  std::unordered_map<void*, Allocation> table;
  track_in(&table);
  lifetime_check_heap_observe(&observer);
  work();
  lifetime_check_heap_observe(nullptr);
  track_in(nullptr);

  std::map<decltype(StackTrace::frames), Allocation> sites;
  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): a sum has no order.
  for (const auto& [block, allocation] : table) {
    Allocation& site = sites[allocation.stack.frames];
    site = {allocation.stack, site.size + allocation.size};
  }
  const auto largest =
      std::ranges::max_element(sites, {}, [](const auto& site) { return site.second.size; });
  return largest == sites.end() ? std::nullopt : std::optional(largest->second.stack);
}

}  // namespace lifetime
