#pragma once

#include <csignal>

namespace lifetime {

/// While it lives, the calling thread has an alternate stack on which the fault handler can run:
/// after a stack overflow, and whatever the size of the processor's registers. A runtime's own
/// stack is only large enough for the runtime's handler.
class SignalStack {
 public:
  SignalStack();
  ~SignalStack();
  SignalStack(const SignalStack&) = delete;
  SignalStack& operator=(const SignalStack&) = delete;

 private:
  stack_t previous_{};
  void* memory_ = nullptr;
};

/// The same for the rest of the calling thread's life.
void provide_signal_stack();

/// False in a handler on a thread of the target's whose alternate stack is too small to unwind on.
bool has_room_to_unwind() noexcept;

}  // namespace lifetime
