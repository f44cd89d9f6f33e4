#include "harness/meters/signal_stack.hpp"

#include <sys/auxv.h>
#include <sys/mman.h>

#include <algorithm>
#include <utility>

namespace lifetime {
namespace {

constexpr std::size_t room_to_unwind = std::size_t{32} << 10;

/// The kernel says how large a signal's frame is: 3 KiB with AVX-512, and 11 KiB with AMX.
std::size_t needed_size() {
  constexpr std::size_t nested_signals = 4;
  constexpr unsigned long frame_size_entry = 51;  // AT_MINSIGSTKSZ, which older headers lack
  const std::size_t frame = std::max<std::size_t>(getauxval(frame_size_entry), 4096);
  return nested_signals * (frame + room_to_unwind);
}

/// Returns the new stack, or null if the one in `previous` stays.
void* enlarge(stack_t& previous) {
  if (sigaltstack(nullptr, &previous) != 0) return nullptr;
  if ((previous.ss_flags & SS_DISABLE) == 0 && previous.ss_size >= needed_size()) return nullptr;
  void* memory =
      mmap(nullptr, needed_size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  const stack_t ours{.ss_sp = memory, .ss_flags = 0, .ss_size = needed_size()};
  sigaltstack(&ours, nullptr);
  return memory;
}

}  // namespace

SignalStack::SignalStack() : memory_(enlarge(previous_)) {}

SignalStack::~SignalStack() {
  if (!memory_) return;
  // Whoever made the previous one frees whichever is installed when the thread ends.
  sigaltstack(&previous_, nullptr);
  munmap(memory_, needed_size());
}

void provide_signal_stack() {
  stack_t previous{};
  enlarge(previous);
}

bool has_room_to_unwind() noexcept {
  stack_t stack{};
  if (sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_ONSTACK) == 0) return true;
  const auto* here = static_cast<const char*>(__builtin_frame_address(0));
  return std::cmp_greater_equal(here - static_cast<const char*>(stack.ss_sp), room_to_unwind);
}

}  // namespace lifetime
