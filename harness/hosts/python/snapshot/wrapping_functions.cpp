#include "harness/hosts/python/snapshot/wrapping_functions.hpp"

#include "harness/hosts/python/snapshot/entry_points.hpp"
#include "harness/hosts/python/snapshot/native_functions.hpp"

namespace lifetime::snapshot {
namespace {

bool type_has_checked_code(PyObject* given) { return has_checked_code(object_at(given, 0)); }
void check_type(PyObject* given) { wrap_type(object_at(given, 0), bytes_at(given, 1)); }
void check_members(PyObject* given) { wrap_members(object_at(given, 0), bytes_at(given, 1)); }

constinit std::array wrapping_functions{
    function_named<type_has_checked_code>("has_checked_code"),
    function_named<check_type>("check_type"),
    function_named<check_members>("check_members"),
    PyMethodDef{},
};

}  // namespace

bool add_wrapping_functions(PyObject* module) {
  return PyModule_AddFunctions(module, wrapping_functions.data()) == 0;
}

}  // namespace lifetime::snapshot
