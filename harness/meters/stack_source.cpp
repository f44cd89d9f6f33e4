#include "harness/meters/stack_source.hpp"

#include <algorithm>

#include "harness/meters/stack_trace.hpp"

namespace lifetime {

Frames StackSource::capture() {
  const StackTrace stack = capture_stack();
  return {stack.frames.data(), stack.frames.data() + stack.depth};
}

std::string StackSource::lines_of(const Frames& frames) {
  StackTrace stack;
  stack.depth = std::min(frames.size(), stack.frames.size());
  std::copy_n(frames.begin(), stack.depth, stack.frames.begin());
  StackText lines;
  return std::string(locate_frames(stack, lines));
}

}  // namespace lifetime
