#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>

// The harness reads memory that a target may have freed or unmapped. Going through the kernel
// turns that into a failed call instead of a crash or a recorded touch.

namespace lifetime {

bool peek(const void* from, void* to, std::size_t size) noexcept;

template <class Value>
std::optional<Value> peek(const Value* from) noexcept {
  Value value{};
  return peek(from, &value, sizeof(Value)) ? std::optional(value) : std::nullopt;
}

/// Peeks a page at a time, since each peek is a system call. It does not see later changes.
class PageReader {
 public:
  bool peek(const std::byte* from, std::byte* to, std::size_t size) noexcept;
  /// Empty if they cannot be read.
  std::optional<std::string> bytes(const void* from, std::size_t size);
  /// Up to its zero, or `most` letters.
  std::optional<std::string> letters(const char* from, std::size_t most);

 private:
  const std::byte* start_ = nullptr;
  /// No system's pages are smaller.
  std::array<std::byte, 4096> page_;
};

}  // namespace lifetime
