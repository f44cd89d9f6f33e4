// A small pybind11 extension. With FAULT, `first_row` returns a view of a converted temporary.

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

namespace py = pybind11;

namespace {

using Image = py::array_t<float, py::array::c_style | py::array::forcecast>;

Image blend(const Image& a, const Image& b, float alpha) {
  if (a.ndim() != 2 || b.ndim() != 2 || a.shape(0) != b.shape(0) || a.shape(1) != b.shape(1))
    throw py::value_error("blend takes two images of one size");
  Image mixed({a.shape(0), a.shape(1)});
  for (py::ssize_t i = 0; i < a.size(); ++i)
    mixed.mutable_data()[i] = alpha * a.data()[i] + (1 - alpha) * b.data()[i];
  return mixed;
}

Image first_row(const py::array& given) {
  // This is a copy, unless the image is contiguous and float32 already.
  const Image image(given);
  if (image.ndim() != 2 || image.shape(0) == 0) throw py::value_error("the image has no rows");
  return Image(image.shape(1), image.data(), FAULT ? py::handle(given) : py::handle(image));
}

}  // namespace

PYBIND11_MODULE(images, module) {
  module.def("blend", blend, py::arg("a"), py::arg("b"), py::arg("alpha") = 0.5F,
             "Mixes two images.");
  module.def("first_row", first_row, py::arg("image"), "A view of an image's first row.");
}
