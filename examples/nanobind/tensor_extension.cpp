// A small nanobind extension that takes and returns tensors.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

namespace nb = nanobind;

namespace {

std::size_t rank(const nb::ndarray<>& tensor) { return tensor.ndim(); }

nb::ndarray<float> zeros() {
  const std::size_t length = 64;
  auto* data = new float[length]();
  const nb::capsule owner(data, [](void* owned) noexcept { delete[] static_cast<float*>(owned); });
  return {data, 1, &length, owner};
}

}  // namespace

NB_MODULE(tensor_extension, module) {
  module.def("rank", rank);
  module.def("zeros", zeros);
}
