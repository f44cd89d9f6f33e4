#include "harness/meters/stack_trace.hpp"

#include <link.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <charconv>
#include <span>

namespace lifetime {
namespace {

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* argument) {
  auto& stack = *static_cast<StackTrace*>(argument);
  int exact = 0;
  const std::uintptr_t address = _Unwind_GetIPInfo(context, &exact);
  // Only the frame that a signal interrupted is exact, and the handler's are of no interest.
  if (exact) stack.depth = 0;
  // A return address can already belong to the next function.
  if (address != 0) stack.frames[stack.depth++] = exact ? address : address - 1;
  return stack.depth < stack.frames.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
}

struct Location {
  std::uintptr_t offset;
  const char* module = nullptr;
};

int find_module(dl_phdr_info* module, std::size_t, void* argument) {
  auto& location = *static_cast<Location*>(argument);
  const std::uintptr_t offset = location.offset - module->dlpi_addr;
  for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    if (segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz) {
      location = {offset, module->dlpi_name};
      return 1;
    }
  }
  return 0;
}

}  // namespace

StackTrace capture_stack() noexcept {
  StackTrace stack;
  _Unwind_Backtrace(add_frame, &stack);
  return stack;
}

std::string_view locate_frames(const StackTrace& stack, StackText& text) noexcept {
  std::array<char, 1024> program{};
  if (readlink("/proc/self/exe", program.data(), program.size() - 1) < 0) program[0] = '?';
  char* next = text.data();
  char* const end = text.data() + text.size();
  for (const std::uintptr_t frame : std::span(stack.frames.data(), stack.depth)) {
    Location location{frame};
    dl_iterate_phdr(find_module, &location);
    const std::string_view module = !location.module   ? "?"
                                    : *location.module ? location.module
                                                       : program.data();
    constexpr std::size_t longest_offset = 20;
    if (module.size() + longest_offset > static_cast<std::size_t>(end - next)) break;
    next = std::ranges::copy(module, next).out;
    *next++ = '+';
    next = std::to_chars(next, end, location.offset, 16).ptr;
    *next++ = '\n';
  }
  return {text.data(), next};
}

}  // namespace lifetime
