#include "harness/meters/failing_allocation.hpp"

#include <utility>

#include "harness/meters/heap_counter.hpp"
#include "harness/meters/recorder.hpp"

namespace lifetime {
namespace {

// Static TLS, since dynamic TLS allocates.
[[gnu::tls_model("initial-exec")]] thread_local int countdown = 0;
[[gnu::tls_model("initial-exec")]] thread_local bool counting = false;

void announce() noexcept { note({EventKind::allocation_failed}); }

/// Returns whether it was counting before.
bool set_counting(bool on) {
  if (countdown > 0 && on && !counting) lifetime_check_heap_fail(countdown, announce);
  if (countdown > 0 && !on && counting) countdown = lifetime_check_heap_fail(0, announce);
  return std::exchange(counting, on);
}

}  // namespace

void fail_allocation(int number) {
  if (number > 0 && !lifetime_check_heap_fail) {
    throw CannotCheck("allocations cannot be made to fail under a sanitizer; run without one");
  }
  countdown = number;
}

int count_allocations(const std::function<void()>& work) {
  fail_allocation(INT32_MAX);
  work();
  return INT32_MAX - std::exchange(countdown, 0);
}

AllocationScope::AllocationScope(bool is_targets) : was_targets_(set_counting(is_targets)) {}

AllocationScope::~AllocationScope() { set_counting(was_targets_); }

}  // namespace lifetime
