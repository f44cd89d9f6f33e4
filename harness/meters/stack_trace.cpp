#include "harness/meters/stack_trace.hpp"

#include <link.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <charconv>

#include "harness/model/observation.hpp"

namespace lifetime {
namespace {

#ifdef __aarch64__
constexpr int frame_pointer_register = 29;
#else
constexpr int frame_pointer_register = 6;
#endif

ManagedFrames* managed_frames = nullptr;

struct Unwinding {
  StackTrace stack;
  std::uintptr_t frame_pointer = 0;
};

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* argument) {
  auto& [stack, frame_pointer] = *static_cast<Unwinding*>(argument);
  int exact = 0;
  const std::uintptr_t address = _Unwind_GetIPInfo(context, &exact);
  // Only the frame that a signal interrupted is exact, and the handler's are of no interest.
  if (exact) stack.depth = 0;
  // A return address can already belong to the next function.
  if (address != 0) stack.frames[stack.depth++] = exact ? address : address - 1;
  if (managed_frames && address != 0)
    frame_pointer = _Unwind_GetGR(context, frame_pointer_register);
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

void use_managed_frames(std::unique_ptr<ManagedFrames> frames) {
  // Never destroyed: deleters run after static destructors too.
  managed_frames = frames.release();
}

std::size_t write_words(std::initializer_list<std::string_view> words,
                        std::span<char> out) noexcept {
  std::size_t size = 0;
  for (const std::string_view word : words) size += word.copy(out.data() + size, out.size() - size);
  return size;
}

std::uintptr_t module_base(std::uintptr_t code) noexcept {
  Location location{code};
  dl_iterate_phdr(find_module, &location);
  // A program may be loaded at 0.
  return location.module ? std::max<std::uintptr_t>(code - location.offset, 1) : 0;
}

StackTrace capture_stack() noexcept {
  Unwinding unwinding;
  _Unwind_Backtrace(add_frame, &unwinding);
  StackTrace& stack = unwinding.stack;
  if (managed_frames && stack.depth > 0 && module_base(stack.frames[stack.depth - 1]) == 0)
    managed_frames->extend(stack, unwinding.frame_pointer);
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
    if (!location.module && managed_frames) {
      constexpr std::ptrdiff_t longest_name = 200;
      if (end - next < longest_name + 2) break;
      const std::size_t size = managed_frames->name(frame, {next + 1, longest_name});
      if (size == 0) continue;
      *next = named_frame_mark;
      next += 1 + size;
      *next++ = '\n';
      continue;
    }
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
