// ATen's from_blob, and its DLPack functions in both directions.

// First, so that the structs are those of ATen's own copy of DLPack.
#include <ATen/DLConvertor.h>
#include <lifetime_check/adapter.hpp>
#include <torch/version.h>

#include <cstring>

namespace {

using lifetime_check::Deleter, lifetime_check::Unsupported;
using Adapter = lifetime_check::Adapter<at::Tensor>;

at::ScalarType dtype_of(const DLTensor& description) {
  try {
    return at::toScalarType(description.dtype);
  } catch (const c10::Error& error) {
    throw Unsupported(error.what());
  }
}

at::Tensor from_blob(const DLTensor& blob, Deleter deleter) {
  const at::ScalarType dtype = dtype_of(blob);
  const std::size_t item_size = at::elementSize(dtype);
  if (blob.byte_offset % item_size != 0) throw Unsupported("the offset is not in whole elements");
  // The offset goes apart from the pointer, which the deleter gets back.
  const auto offset = static_cast<std::int64_t>(blob.byte_offset / item_size);
  const auto rank = static_cast<std::size_t>(blob.ndim);
  return at::from_blob(blob.data, {blob.shape, rank}, {blob.strides, rank}, offset, deleter,
                       at::dtype(dtype));
}

at::Tensor make(const DLTensor& prototype) {
  const at::IntArrayRef shape(prototype.shape, prototype.ndim);
  at::Tensor tensor = at::empty(shape, at::dtype(dtype_of(prototype)));
  // Not every dtype has a kernel that fills.
  if (tensor.numel() > 0) std::memset(tensor.data_ptr(), 1, tensor.nbytes());
  return tensor;
}

DLTensor describe(const at::Tensor& tensor) {
  return {tensor.data_ptr(),
          {kDLCPU, 0},
          static_cast<std::int32_t>(tensor.dim()),
          at::getDLDataType(tensor),
          const_cast<std::int64_t*>(tensor.sizes().data()),
          const_cast<std::int64_t*>(tensor.strides().data()),
          0};
}

void declare_dlpack(Adapter& adapter) {
  adapter.imports<DLManagedTensor>(
      "at::fromDLPack", [](DLManagedTensor* managed) { return at::fromDLPack(managed); });
  adapter.exports("at::toDLPack", [](at::Tensor& tensor) { return at::toDLPack(tensor); });
#ifdef DLPACK_MAJOR_VERSION
  adapter.imports<DLManagedTensorVersioned>(
      "at::fromDLPackVersioned",
      [](DLManagedTensorVersioned* managed) { return at::fromDLPackVersioned(managed); });
  adapter.exports("at::toDLPackVersioned",
                  [](at::Tensor& tensor) { return at::toDLPackVersioned(tensor); });
#else
  adapter.lacks("dlpack-versioned: this libtorch is from before DLPack 1.0");
#endif
}

}  // namespace

const LifetimeCheckAdapter* lifetime_check_adapter(const char*, const char** error) {
  return Adapter::define("aten", error, [](Adapter& adapter) {
    adapter.version(TORCH_VERSION);
    adapter.from_blob("at::from_blob", [](const DLTensor& blob, Deleter deleter) {
      return from_blob(blob, deleter);
    });
    declare_dlpack(adapter);
    adapter.make([](const DLTensor& prototype) { return make(prototype); });
    adapter.view([](at::Tensor& tensor) { return tensor.alias(); });
    adapter.describe([](at::Tensor& tensor) { return describe(tensor); });
  });
}
