#pragma once

#include <functional>

// Tells the target's allocations from the harness's, to count them or make one fail.

namespace lifetime {

/// Which allocation of this thread's calls into the target fails, from 1; 0 for none. Throws
/// CannotCheck where none can be made to.
void fail_allocation(int number);

/// How many allocations this thread's calls into the target make during `work`.
int count_allocations(const std::function<void()>& work);

/// While it lives, allocations count as the target's, or do not.
class AllocationScope {
 public:
  explicit AllocationScope(bool is_targets);
  ~AllocationScope();
  AllocationScope(const AllocationScope&) = delete;
  AllocationScope& operator=(const AllocationScope&) = delete;

 private:
  bool was_targets_;
};

template <class Call>
auto call_target(const Call& call) {
  const AllocationScope scope(true);
  return call();
}

}  // namespace lifetime
