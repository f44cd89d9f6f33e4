#pragma once

#include <cstddef>
#include <cstdint>

#include "harness/model/tensor.hpp"

namespace lifetime {

/// A whole number of elements of any dtype, and no power of two, as a wrong stride would be.
inline constexpr std::int64_t pattern_period = std::int64_t{16} * 4099;

/// The byte that a blob holds at `offset` from its first element. Every element is an ordinary
/// value of its dtype (a small integer, a normal float, 0 or 1), so a faithful copy keeps its bits.
inline std::byte pattern_byte(const Tensor& tensor, std::int64_t offset) {
  const DType dtype = tensor.dtype;
  offset = (offset % pattern_period + pattern_period) % pattern_period;
  const auto noise =
      static_cast<std::uint64_t>(offset + 4096 * tensor.pattern) * 0x9e3779b97f4a7c15U >> 40U;
  if (dtype.code == kDLBool) return static_cast<std::byte>(noise % 3 != 0);
  if (dtype.code == kDLInt || dtype.code == kDLUInt) {
    const bool lowest = dtype.bits <= 8 || offset % (dtype.bits / 8) == 0;
    return static_cast<std::byte>(lowest ? 1 + noise % 97 : 0);
  }
  return static_cast<std::byte>(0x21 + noise % 0x1e);
}

}  // namespace lifetime
