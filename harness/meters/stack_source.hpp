#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace lifetime {

/// Innermost first. Only the source that gave them knows what they mean.
using Frames = std::vector<std::uintptr_t>;

/// Takes the stacks of allocations. A host with an interpreter puts that one's frames among them.
class StackSource {
 public:
  virtual ~StackSource() = default;

  /// Runs `work`, during which `capture` may be called, on any thread.
  virtual void follow(const std::function<void()>& work) { work(); }
  virtual Frames capture();
  /// A line for each, as an event's stack has them.
  virtual std::string lines_of(const Frames& frames);
};

}  // namespace lifetime
