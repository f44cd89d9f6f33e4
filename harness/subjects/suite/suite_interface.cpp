// The functions that Python calls; _snapshot/meters.py has their types.

#include <memory>

#include "harness/hosts/python/snapshot/cpython.hpp"
#include "harness/hosts/python/snapshot/entry_points.hpp"
#include "harness/hosts/python/snapshot/imports.hpp"
#include "harness/subjects/suite/process_end.hpp"

#pragma GCC visibility push(default)
extern "C" {
[[gnu::weak]] extern PyObject* PyExc_RuntimeError;
[[gnu::weak]] int PyModule_AddFunctions(PyObject* module, PyMethodDef* functions);
}
#pragma GCC visibility pop

namespace lifetime::snapshot {
namespace {

std::string bytes_at(PyObject* arguments, ssize_t place) {
  char* bytes = nullptr;
  ssize_t size = 0;
  if (PyBytes_AsStringAndSize(PyTuple_GetItem(arguments, place), &bytes, &size) != 0)
    throw CannotCheck("an argument is not bytes");
  return {bytes, static_cast<std::size_t>(size)};
}

Address object_at(PyObject* arguments, ssize_t place) {
  return address_of(PyTuple_GetItem(arguments, place));
}

int number_at(PyObject* arguments, ssize_t place) {
  return static_cast<int>(PyLong_AsLongLong(PyTuple_GetItem(arguments, place)));
}

/// Gives Python the result as a number, and an exception as one of its own.
template <auto Work>
constexpr PyMethodDef function_named(const char* name) {
  const auto call = [](PyObject*, PyObject* arguments) -> PyObject* {
    try {
      if constexpr (std::is_void_v<decltype(Work(arguments))>) {
        Work(arguments);
        return Py_BuildValue("");
      } else {
        return PyLong_FromLongLong(Work(arguments));
      }
    } catch (const std::exception& error) {
      PyErr_SetString(PyExc_RuntimeError, error.what());
      return nullptr;
    }
  };
  constexpr int takes_a_tuple = 1;
  return {name, call, takes_a_tuple, nullptr};
}

void start(PyObject* given) {
  if (!learn_interpreter()) throw CannotCheck("this interpreter's objects have an unknown layout");
  start_suite(number_at(given, 0));
  watch_imports(PyTuple_GetItem(given, 1), PyTuple_GetItem(given, 2));
}

void stop(PyObject*) {
  stop_watching_for_end();
  end_suite();
}

bool check(PyObject* given) {
  if (!check_extension(bytes_at(given, 0), bytes_at(given, 1), object_at(given, 2))) return false;
  started_suite().note_module(bytes_at(given, 1));
  return true;
}

void check_foreign_calls(PyObject* given) {
  wrap_foreign_calls(object_at(given, 0), bytes_at(given, 1));
}

bool check_type(PyObject* given) { return wrap_type(object_at(given, 0), bytes_at(given, 1)); }
void check_callable(PyObject* given) { wrap_callable(object_at(given, 0), bytes_at(given, 1)); }
void note_other_extension(PyObject*) { started_suite().note_other_extension(); }

void note_checked_dependencies(PyObject*) { started_suite().note_checked_dependencies(); }

void watch_end(PyObject* given) { watch_for_end(started_suite(), number_at(given, 0)); }

void prove(PyObject*) { started_suite().prove(); }

TestToken begin_test(PyObject* given) { return started_suite().begin_test(bytes_at(given, 0)); }
void resume_test(PyObject*) { started_suite().resume_test(); }
int end_test(PyObject* given) {
  return static_cast<int>(started_suite().end_test(number_at(given, 0) != 0));
}

bool wants_last_snapshot(PyObject*) { return started_suite().wants_last_snapshot(); }
void take_suite_snapshot(PyObject* given) {
  started_suite().take_snapshot(number_at(given, 0) != 0, number_at(given, 1) != 0);
}

constinit std::array suite_functions{
    function_named<start>("start"),
    function_named<stop>("stop"),
    function_named<check>("check_extension"),
    function_named<check_type>("check_type"),
    function_named<check_callable>("check_callable"),
    function_named<check_foreign_calls>("check_foreign_calls"),
    function_named<note_other_extension>("note_other_extension"),
    function_named<note_checked_dependencies>("note_checked_dependencies"),
    function_named<watch_end>("watch_for_end"),
    function_named<prove>("prove"),
    function_named<begin_test>("begin_test"),
    function_named<resume_test>("resume_test"),
    function_named<end_test>("end_test"),
    function_named<wants_last_snapshot>("wants_last_snapshot"),
    function_named<take_suite_snapshot>("take_snapshot"),
    PyMethodDef{},
};

}  // namespace
}  // namespace lifetime::snapshot

/// Calls through ctypes would be native calls of their own.
extern "C" [[gnu::visibility("default")]] int lifetime_check_add_functions(PyObject* module) {
  return PyModule_AddFunctions(module, lifetime::snapshot::suite_functions.data());
}
