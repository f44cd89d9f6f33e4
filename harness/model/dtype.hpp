#pragma once

#include <dlpack/dlpack.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace lifetime {

struct DType {
  std::uint8_t code = kDLFloat;
  std::uint8_t bits = 32;
  std::uint16_t lanes = 1;

  bool operator==(const DType&) const = default;
};

/// "float32", "bfloat16", "float32x4" (lanes), or "code200_8" for a code that DLPack lacks.
std::string dtype_name(DType dtype);
DType parse_dtype(std::string_view name);

bool is_known(DType dtype);

/// Bytes per element, rounded up.
inline std::int64_t item_size(DType dtype) { return (dtype.bits * dtype.lanes + 7) / 8; }

/// Elements of sub-byte types share bytes, so the harness does not read them.
inline bool is_addressable(DType dtype) { return dtype.bits > 0 && dtype.bits % 8 == 0; }

}  // namespace lifetime
