// torch::stable::from_blob, with each of its two kinds of deleter.

// The first release whose from_blob takes a deleter.
#define TORCH_TARGET_VERSION 0x020b000000000000

#include <lifetime_check/adapter.hpp>
#include <torch/csrc/stable/ops.h>

#include <cstdlib>

namespace {

using lifetime_check::Deleter, lifetime_check::Unsupported;
using torch::stable::Tensor;
using Adapter = lifetime_check::Adapter<Tensor>;

// The wrapper does the same for every dtype, and `lifetime-check run libtorch` tries them all.
constexpr DLDataType float32{kDLFloat, 32, 1};

template <class Release>
Tensor wrap(const DLTensor& blob, Release release) {
  if (blob.dtype.code != float32.code || blob.dtype.bits != float32.bits ||
      blob.dtype.lanes != float32.lanes || blob.byte_offset % sizeof(float) != 0) {
    throw Unsupported("this adapter takes whole float32 elements only");
  }
  const auto rank = static_cast<std::size_t>(blob.ndim);
  // The offset goes apart from the pointer, which the deleter gets back.
  return torch::stable::from_blob(blob.data, {blob.shape, rank}, {blob.strides, rank},
                                  torch::stable::Device(torch::headeronly::DeviceType::CPU),
                                  torch::headeronly::ScalarType::Float, release,
                                  static_cast<std::int64_t>(blob.byte_offset / sizeof(float)));
}

DLTensor describe(const Tensor& tensor) {
  return {tensor.data_ptr(),
          {kDLCPU, 0},
          static_cast<std::int32_t>(tensor.dim()),
          float32,
          const_cast<std::int64_t*>(tensor.sizes().data()),
          const_cast<std::int64_t*>(tensor.strides().data()),
          0};
}

std::string version() {
  const auto part = [](int shift) {
    return std::to_string((aoti_torch_abi_version() >> shift) & 0xff);
  };
  return part(56) + "." + part(48) + "." + part(40);
}

}  // namespace

const LifetimeCheckAdapter* lifetime_check_adapter(const char*, const char** error) {
  return Adapter::define("torch-stable", error, [](Adapter& adapter) {
    constexpr const char* function = "torch::stable::from_blob";
    adapter.version(version());
    adapter.from_malloc(function, [](const DLTensor& blob) { return wrap(blob, std::free); });
    adapter.from_blob(function, [](const DLTensor& blob, Deleter deleter) {
      return wrap(blob, [deleter](void* data) { deleter(data); });
    });
    adapter.view([](Tensor& tensor) { return torch::stable::view(tensor, tensor.sizes()); });
    adapter.describe([](Tensor& tensor) { return describe(tensor); });
  });
}
