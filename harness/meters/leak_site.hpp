#pragma once

#include "harness/meters/stack_source.hpp"

namespace lifetime {

struct TrackedBlock {
  std::uintptr_t address = 0;
  std::size_t size = 0;
};

/// The live blocks that one stack has allocated.
struct LeakSite {
  std::string stack;
  std::vector<TrackedBlock> blocks;
  std::size_t bytes = 0;
};

/// Follows blocks from their allocation until they are freed. There is one at a time.
class BlockTracker {
 public:
  explicit BlockTracker(StackSource& stacks);
  ~BlockTracker();
  BlockTracker(const BlockTracker&) = delete;
  BlockTracker& operator=(const BlockTracker&) = delete;

  /// Runs `work` as `record` would, since following an interpreter allocates at first.
  void rehearse(const std::function<void()>& work) { stacks_.follow(work); }

  /// Takes a stack for each block that any thread allocates during `work`.
  void record(const std::function<void()>& work);

  /// The largest first.
  std::vector<LeakSite> sites() const;

 private:
  StackSource& stacks_;
};

/// While it lives, the tracker takes no note of what this thread allocates and frees.
class Untracked {
 public:
  Untracked();
  ~Untracked();
  Untracked(const Untracked&) = delete;
  Untracked& operator=(const Untracked&) = delete;

 private:
  bool was_untracked_;
};

}  // namespace lifetime
