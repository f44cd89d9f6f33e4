// A small nanobind extension that takes and returns tensors. With FAULT, `flatten` returns a view
// that does not keep its argument alive.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <utility>

namespace nb = nanobind;

namespace {

std::size_t rank(const nb::ndarray<>& tensor) { return tensor.ndim(); }

nb::ndarray<float> zeros() {
  const std::size_t length = 64;
  auto* data = new float[length]();
  const nb::capsule owner(data, [](void* owned) noexcept { delete[] static_cast<float*>(owned); });
  return {data, 1, &length, owner};
}

using Tensor = nb::ndarray<float, nb::c_contig, nb::device::cpu>;

nb::ndarray<nb::numpy, float> flatten(Tensor tensor) {
  float* data = tensor.data();
  const std::size_t length = tensor.size();
  if (FAULT) return {data, 1, &length, nb::none()};
  const nb::capsule owner(new Tensor(std::move(tensor)),
                          [](void* owned) noexcept { delete static_cast<Tensor*>(owned); });
  return {data, 1, &length, owner};
}

}  // namespace

NB_MODULE(tensor_extension, module) {
  module.def("rank", rank);
  module.def("zeros", zeros);
  module.def("flatten", flatten);
}
