// Preloaded into workers. It counts live blocks and leaves the work to the next allocator in line.

#include "harness/meters/heap_counter.hpp"

#include <dlfcn.h>
#include <malloc.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace {

struct Allocator {
  decltype(&::malloc) malloc;
  decltype(&::calloc) calloc;
  decltype(&::realloc) realloc;
  decltype(&::memalign) memalign;
  decltype(&::aligned_alloc) aligned_alloc;
  decltype(&::posix_memalign) posix_memalign;
  decltype(&::valloc) valloc;
  decltype(&::pvalloc) pvalloc;
  decltype(&::free) free;
};

Allocator next;
bool resolving = false;

struct Counts {
  std::atomic<std::int64_t> blocks;
  std::atomic<std::int64_t> bytes;
};

/// The first thread runs the loops. With counts of its own, it needs no locked instruction.
Counts first_threads;
Counts other_threads;
[[gnu::tls_model("initial-exec")]] thread_local bool is_first_thread = false;

std::atomic<const lifetime::HeapObserver*> current_observer;
std::atomic<bool (*)(void*) noexcept> diversion;
[[gnu::tls_model("initial-exec")]] thread_local int allocations_to_failure = 0;
[[gnu::tls_model("initial-exec")]] thread_local void (*announce_failure)() noexcept = nullptr;

template <class Function>
void resolve(Function& function, const char* name) {
  function = reinterpret_cast<Function>(dlsym(RTLD_NEXT, name));
}

/// False while dlsym itself asks for memory, which it can do without.
[[gnu::cold]] bool resolve_all() {
  if (resolving) return false;
  resolving = true;
  is_first_thread = true;
  resolve(next.malloc, "malloc");
  resolve(next.calloc, "calloc");
  resolve(next.realloc, "realloc");
  resolve(next.memalign, "memalign");
  resolve(next.aligned_alloc, "aligned_alloc");
  resolve(next.posix_memalign, "posix_memalign");
  resolve(next.valloc, "valloc");
  resolve(next.pvalloc, "pvalloc");
  resolve(next.free, "free");
  return true;
}

// What follows runs in every malloc and free, where a call costs as much as the work.

[[gnu::always_inline]] inline bool ready() { return next.free || resolve_all(); }

[[gnu::always_inline]] inline bool may_allocate() {
  if (allocations_to_failure == 0) return ready();
  if (--allocations_to_failure > 0) return ready();
  announce_failure();
  errno = ENOMEM;
  return false;
}

[[gnu::always_inline]] inline void count(std::int64_t blocks, std::size_t size) {
  constexpr auto relaxed = std::memory_order_relaxed;
  const std::int64_t bytes = blocks * static_cast<std::int64_t>(size);
  if (is_first_thread) {
    first_threads.blocks.store(first_threads.blocks.load(relaxed) + blocks, relaxed);
    first_threads.bytes.store(first_threads.bytes.load(relaxed) + bytes, relaxed);
  } else {
    other_threads.blocks.fetch_add(blocks, relaxed);
    other_threads.bytes.fetch_add(bytes, relaxed);
  }
}

[[gnu::always_inline]] inline void* count_in(void* block, std::size_t size) {
  count(1, size);
  if (const auto* observer = current_observer.load()) observer->allocated(block, size);
  return block;
}

[[gnu::always_inline]] inline void* count_in(void* block) {
  return block ? count_in(block, malloc_usable_size(block)) : nullptr;
}

[[gnu::always_inline]] inline void announce_free(void* block, std::size_t size) {
  if (const auto* observer = current_observer.load()) observer->freed(block, size);
}

/// Whether it is held back instead.
[[gnu::always_inline]] inline bool count_out(void* block, std::size_t size,
                                             void (*release)(void*)) {
  announce_free(block, size);
  const auto* observer = current_observer.load();
  if (observer && observer->holds_back && observer->holds_back(block, size, release)) return true;
  count(-1, size);
  return false;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void* malloc(std::size_t size) noexcept {
  return may_allocate() ? count_in(next.malloc(size)) : nullptr;
}

void* calloc(std::size_t items, std::size_t size) noexcept {
  return may_allocate() ? count_in(next.calloc(items, size)) : nullptr;
}

void* realloc(void* block, std::size_t size) noexcept {
  if (!block) return malloc(size);
  const std::size_t old_size = malloc_usable_size(block);
  const auto* observer = current_observer.load();
  if (size != 0 && observer && observer->wants_moved && observer->wants_moved(block, old_size)) {
    void* moved = malloc(size);
    if (!moved) return nullptr;
    std::memcpy(moved, block, size < old_size ? size : old_size);
    free(block);
    return moved;
  }
  if (size != 0 && !may_allocate()) return nullptr;
  void* resized = next.realloc(block, size);
  if (!resized && size != 0) return nullptr;
  count(-1, old_size);
  if (resized != block) announce_free(block, old_size);
  return count_in(resized);
}

void* memalign(std::size_t alignment, std::size_t size) noexcept {
  return may_allocate() ? count_in(next.memalign(alignment, size)) : nullptr;
}

void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return may_allocate() ? count_in(next.aligned_alloc(alignment, size)) : nullptr;
}

int posix_memalign(void** block, std::size_t alignment, std::size_t size) noexcept {
  const int error = may_allocate() ? next.posix_memalign(block, alignment, size) : ENOMEM;
  if (error == 0) count_in(*block);
  return error;
}

void* valloc(std::size_t size) noexcept {
  return may_allocate() ? count_in(next.valloc(size)) : nullptr;
}

void* pvalloc(std::size_t size) noexcept {
  return may_allocate() ? count_in(next.pvalloc(size)) : nullptr;
}

void free(void* block) noexcept {
  if (!block || !ready()) return;
  if (const auto takes = diversion.load(); takes && takes(block)) return;
  if (!count_out(block, malloc_usable_size(block), free)) next.free(block);
}

// An allocator that has these would not call the ones above.

void free_sized(void* block, std::size_t) noexcept { free(block); }

void free_aligned_sized(void* block, std::size_t, std::size_t) noexcept { free(block); }

void* reallocarray(void* block, std::size_t items, std::size_t size) noexcept {
  std::size_t total = 0;
  if (!__builtin_mul_overflow(items, size, &total)) return realloc(block, total);
  errno = ENOMEM;
  return nullptr;
}

char* strndup(const char* letters, std::size_t most) noexcept {
  const std::size_t size = strnlen(letters, most);
  auto* copy = static_cast<char*>(malloc(size + 1));
  if (!copy) return nullptr;
  copy[size] = '\0';
  return static_cast<char*>(std::memcpy(copy, letters, size));
}

char* strdup(const char* letters) noexcept { return strndup(letters, std::strlen(letters)); }

void lifetime_check_heap_totals(lifetime::HeapTotals* totals) noexcept {
  *totals = {first_threads.blocks + other_threads.blocks,
             first_threads.bytes + other_threads.bytes};
}

void lifetime_check_heap_count_in(void* block, std::size_t size) noexcept { count_in(block, size); }

bool lifetime_check_heap_count_out(void* block, std::size_t size, void (*release)(void*)) noexcept {
  return count_out(block, size, release);
}

void lifetime_check_heap_observe(const lifetime::HeapObserver* observer) noexcept {
  current_observer = observer;
}

const lifetime::HeapObserver* lifetime_check_heap_observer() noexcept { return current_observer; }

bool lifetime_check_heap_diverts(void* pointer) noexcept {
  const auto takes = diversion.load();
  return takes && takes(pointer);
}

void lifetime_check_heap_divert(bool (*takes)(void*) noexcept) noexcept { diversion = takes; }

int lifetime_check_heap_fail(int countdown, void (*on_failure)() noexcept) noexcept {
  announce_failure = on_failure;
  return std::exchange(allocations_to_failure, countdown);
}

}  // extern "C"
#pragma GCC visibility pop
