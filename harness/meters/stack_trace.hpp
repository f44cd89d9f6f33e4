#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

// Nothing here allocates, since it runs inside malloc and in signal handlers; only a JVM that is
// asked for its frames may. The runner finds the symbol names.

namespace lifetime {

struct StackTrace {
  std::array<std::uintptr_t, 32> frames{};
  std::size_t depth = 0;
};

using StackText = std::array<char, 6144>;

/// Goes on where unwinding ends: at code that a managed runtime has generated.
class ManagedFrames {
 public:
  virtual ~ManagedFrames() = default;

  /// `frame_pointer` is that of the stack's last frame.
  virtual void extend(StackTrace& stack, std::uintptr_t frame_pointer) noexcept = 0;
  /// Writes "function (place)", and returns its length; 0 leaves the frame out.
  virtual std::size_t name(std::uintptr_t frame, std::span<char> out) noexcept = 0;
};

void use_managed_frames(std::unique_ptr<ManagedFrames> frames);

/// Joins as much of the words as fits, and returns the length.
std::size_t write_words(std::initializer_list<std::string_view> words,
                        std::span<char> out) noexcept;

/// Where the loaded library that has this code begins; 0 for generated code.
std::uintptr_t module_base(std::uintptr_t code) noexcept;

StackTrace capture_stack() noexcept;

/// Writes one "module+offset" line per frame into `text`.
std::string_view locate_frames(const StackTrace& stack, StackText& text) noexcept;

}  // namespace lifetime
