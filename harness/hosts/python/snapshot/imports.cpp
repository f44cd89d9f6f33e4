// The two steps of an import are wrapped in C. A wrapper in Python would add a frame, to which the
// warnings of the import would then point.

#include "harness/hosts/python/snapshot/imports.hpp"

#include <utility>

#include "harness/hosts/python/snapshot/cpython.hpp"
#include "harness/meters/snapshot/detour.hpp"

namespace lifetime::snapshot {
namespace {

using ImportStep = PyObject* (*)(PyObject * self, PyObject* argument, ssize_t count);

constinit ImportStep create_module = nullptr;
constinit ImportStep execute_module = nullptr;
constinit PyObject* import_callback = nullptr;

PyObject* create_excused(PyObject* self, PyObject* arguments, ssize_t count) {
  ++this_thread.excused;
  PyObject* module = create_module(self, arguments, count);
  --this_thread.excused;
  return module;
}

PyObject* execute_excused(PyObject* self, PyObject* module, ssize_t unused) {
  ++this_thread.excused;
  PyObject* result = execute_module(self, module, unused);
  if (result && is_observing) {
    const DetourBatch batch;
    PyObject* answer = PyObject_CallFunctionObjArgs(import_callback, module, nullptr);
    // Such as KeyboardInterrupt.
    if (!answer) Py_DecRef(std::exchange(result, nullptr));
    Py_DecRef(answer);
  }
  --this_thread.excused;
  return result;
}

void replace_step(PyObject* importer, const char* name, ImportStep own, ImportStep& original) {
  PyObject* function = PyObject_GetAttrString(importer, name);
  if (!function) return PyErr_Clear();
  if (!original && type_of(address_of(function)) == address_of(&PyCFunction_Type)) {
    auto& method = at<PyMethodDef>(definition_of(address_of(function)));
    original = std::exchange(at<ImportStep>(address_of(&method.function)), own);
  }
  Py_DecRef(function);
}

}  // namespace

void watch_imports(PyObject* importer, PyObject* on_import) {
  Py_IncRef(on_import);
  Py_DecRef(std::exchange(import_callback, on_import));
  replace_step(importer, "create_dynamic", create_excused, create_module);
  replace_step(importer, "exec_dynamic", execute_excused, execute_module);
}

}  // namespace lifetime::snapshot
