#pragma once

#include <sched.h>

#include <atomic>
#include <bit>
#include <cstdint>

// What the hooks share. They run inside malloc, on any thread.

// From glibc 2.32 on.
extern "C"
    [[gnu::weak, gnu::visibility("default")]] char is_single_threaded asm("__libc_single_threaded");

namespace lifetime::snapshot {

using Address = std::uintptr_t;

template <class Value>
Value& at(Address address) {
  return *std::bit_cast<Value*>(address);
}

template <class Value>
Address address_of(Value* pointer) {
  return std::bit_cast<Address>(pointer);
}

/// Only the high bits of the result depend on all of the word.
inline std::uint64_t hash_with(std::uint64_t hash, std::uint64_t word) {
  return (std::rotl(hash, 31) + word) * 0x9e3779b97f4a7c15;
}

struct Range {
  Address start = 0;
  Address end = 0;

  bool holds(Address address) const { return address - start < end - start; }
};

/// The number of a stretch of work that can be blamed, such as a test.
using Period = std::uint32_t;
/// What is allocated then is never called lost.
inline constexpr Period nobodys = 0;

inline constinit std::atomic<Period> current_period = nobodys;
/// The hooks stay for good, since their blocks do. While this is off they only hand out memory.
inline constinit std::atomic<bool> is_observing = false;

struct ThreadState {
  /// The innermost native call that is running, or 0, and where its frames end.
  std::uint32_t call = 0;
  Address call_frame = 0;
  /// The library that has its function.
  Range call_module;
  int call_depth = 0;
  /// Where the host notes the objects that it gives to that call, or 0.
  std::uint32_t given_list = 0;
  /// The object that is being deallocated.
  Address dying = 0;
  /// It moves with each allocation and each free.
  std::uint32_t heap_turns = 0;
  /// Its part of `objects_made`.
  std::uint32_t objects_made = 0;
  /// What is allocated now is nobody's, as at an import.
  int excused = 0;
  bool is_unwinding = false;
  /// No real allocator fails that.
  bool is_shrinking = false;
  /// Blocks come from slots that were never used, to which no stale word can point.
  bool wants_new_slots = false;
  /// Where `RecentWalks` has that of its last allocation.
  std::uint16_t last_walk = 0;
  /// The stack can be read up to here.
  Address stack_top = 0;
};

// Static TLS, since dynamic TLS allocates.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThreadState this_thread;

inline Period period_here() {
  return this_thread.excused > 0 ? nobodys : current_period.load(std::memory_order_relaxed);
}

/// Unlike a mutex, it can be opened in a fork by whoever finds it locked.
class SpinLock {
 public:
  bool try_lock() { return !locked_.exchange(true, std::memory_order_acquire); }
  [[gnu::always_inline]] void lock() {
    // The atomic exchange costs as much as the rest of an allocation.
    if (&is_single_threaded && is_single_threaded != 0)
      return locked_.store(true, std::memory_order_relaxed);
    while (!try_lock()) sched_yield();
  }
  bool is_held() const { return locked_; }
  void unlock() { locked_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> locked_ = false;
};

/// Guards the heap, and the fixed tables of the hooks. Nothing allocates while it is held.
inline constinit SpinLock heap_lock;
/// Guards the records that grow. It is taken before `heap_lock`.
inline constinit SpinLock records_lock;

/// For state that the hooks still use while the process ends.
template <class Value>
Value& lasting() {
  static auto* const value = new Value;
  return *value;
}

}  // namespace lifetime::snapshot
