// Old pybind11 releases count on it.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <cstdint>

PYBIND11_MODULE(made_arrays, module) {
  module.def("zeros", [](std::size_t length) {
    pybind11::array_t<double> values(length);
    std::fill_n(values.mutable_data(), length, 0.0);
    return values;
  });
}
