#ifdef WITH_nanobind
#include <nanobind/nanobind.h>
namespace py = nanobind;
#define BOUND_MODULE NB_MODULE
#define REFERENCE py::rv_policy::reference
#define REFERENCE_INTERNAL py::rv_policy::reference_internal
#else
#include <pybind11/pybind11.h>
namespace py = pybind11;
#define BOUND_MODULE PYBIND11_MODULE
#define REFERENCE py::return_value_policy::reference
#define REFERENCE_INTERNAL py::return_value_policy::reference_internal
#endif

#include <memory>
#include <string>
#include <vector>

namespace {

struct Part {
  long size = 7;
};

struct Whole {
  std::unique_ptr<Part> part = std::make_unique<Part>();
};

void both() {
  char* volatile first = new char[100];  // made: both
  const std::unique_ptr<char[]> guard(FAULT ? nullptr : first);
  char* volatile second = new char[200];
  delete[] second;
  if (FAULT) delete[] first;
}

void call_back(const py::object& callback) {
  char* volatile scratch = new char[100];  // made: call_back
  const std::unique_ptr<char[]> guard(FAULT ? nullptr : scratch);
  callback();
  if (FAULT) delete[] scratch;
}

void need_float(py::handle given) {
  if (FAULT) Py_INCREF(given.ptr());  // taken: need_float
  if (!PyFloat_Check(given.ptr())) throw py::type_error("no float");
  if (FAULT) Py_DECREF(given.ptr());
}

bool first_is_text(const py::list& list) {
  if (list.size() == 0) return false;
  const py::object owned = FAULT ? py::object() : py::object(list[0]);
  PyObject* item = PyList_GetItem(list.ptr(), 0);
  if (PyObject_IsTrue(item) < 0) PyErr_Clear();
  return PyUnicode_Check(item);  // read: first_is_text
}

void remember() {
  static std::vector<std::string> history;
  if (!FAULT) history.clear();
  history.emplace_back(2000, 'x');  // made: remember
}

}  // namespace

BOUND_MODULE(bound, module) {
  module.def("both", both).def("call_back", call_back).def("need_float", need_float);
  module.def("first_is_text", first_is_text).def("remember", remember);
  py::class_<Part>(module, "Part").def("__repr__", [](const Part& part) {
    return py::repr(py::int_(part.size));
  });
  py::class_<Whole>(module, "Whole")
      .def(py::init<>())
      .def(
          "part", [](Whole& whole) { return whole.part.get(); },
          FAULT ? REFERENCE : REFERENCE_INTERNAL);
}
