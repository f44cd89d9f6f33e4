// nanobind promises to copy a returned array that has no owner.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <vector>

namespace nb = nanobind;

NB_MODULE(ownerless, module) {
  module.def("values", [] {
    std::vector<float> values(64, 1.0F);
    return nb::ndarray<nb::memview, float>(values.data(), {values.size()}).cast();
  });
}
