#pragma once

#include "harness/hosts/paths/path.hpp"

// The from_blob path: a bare pointer with its sizes, in any host.

namespace lifetime {

inline constexpr const char* from_blob_path = "from-blob";
inline constexpr const char* from_blob_label = "raw data with a deleter";

/// Raw memory has no device, version or flags.
inline bool raw_blob_carries(const Tensor& tensor) {
  return tensor.device == kDLCPU && tensor.major_version == DLPACK_MAJOR_VERSION &&
         !tensor.read_only && !tensor.null_strides && !tensor.null_deleter;
}

}  // namespace lifetime
