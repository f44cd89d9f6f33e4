#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// Nothing here allocates, since it runs inside malloc and in signal handlers. The runner finds
// the symbol names.

namespace lifetime {

struct StackTrace {
  std::array<std::uintptr_t, 32> frames{};
  std::size_t depth = 0;
};

using StackText = std::array<char, 6144>;

StackTrace capture_stack() noexcept;

/// Writes one "module+offset" line per frame into `text`.
std::string_view locate_frames(const StackTrace& stack, StackText& text) noexcept;

}  // namespace lifetime
