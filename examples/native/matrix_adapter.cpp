#include <lifetime_check/adapter.hpp>

#include "matrix.hpp"

using lifetime_check::Adapter, lifetime_check::Deleter, lifetime_check::Unsupported;

const LifetimeCheckAdapter* lifetime_check_adapter(const char*, const char** error) {
  return Adapter<Matrix>::define("matrix", error, [](Adapter<Matrix>& adapter) {
    adapter.from_blob("Matrix::from_blob", [](const DLTensor& blob, Deleter deleter) {
      if (blob.dtype.code != kDLFloat || blob.dtype.bits != 32 || blob.dtype.lanes != 1 ||
          blob.ndim != 2 || blob.strides[0] != blob.shape[1] || blob.strides[1] != 1 ||
          blob.byte_offset != 0) {
        throw Unsupported("it is not a contiguous float32 matrix");
      }
      auto* values = static_cast<float*>(blob.data);
      return Matrix::from_blob(values, blob.shape[0], blob.shape[1], deleter);
    });
    adapter.view([](Matrix& matrix) { return matrix; });
  });
}
