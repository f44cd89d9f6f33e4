// Claims malloc'd blobs, and then calls the torch::stable::from_blob that takes no deleter.

#define TORCH_TARGET_VERSION 0x020b000000000000

#include <lifetime_check/adapter.hpp>
#include <torch/csrc/stable/ops.h>

using Adapter = lifetime_check::Adapter<torch::stable::Tensor>;

const LifetimeCheckAdapter* lifetime_check_adapter(const char*, const char** error) {
  return Adapter::define("no-deleter", error, [](Adapter& adapter) {
    adapter.from_malloc("torch::stable::from_blob", [](const DLTensor& blob) {
      if (blob.dtype.code != kDLFloat || blob.dtype.bits != 32 || blob.dtype.lanes != 1) {
        throw lifetime_check::Unsupported("it is not float32");
      }
      const auto rank = static_cast<std::size_t>(blob.ndim);
      return torch::stable::from_blob(blob.data, {blob.shape, rank}, {blob.strides, rank},
                                      torch::stable::Device(torch::headeronly::DeviceType::CPU),
                                      torch::headeronly::ScalarType::Float);
    });
  });
}
