// The functions that Python calls; _snapshot/meters.py has their types.

#include <memory>

#include "harness/hosts/python/snapshot/entry_points.hpp"
#include "harness/hosts/python/snapshot/imports.hpp"
#include "harness/hosts/python/snapshot/native_functions.hpp"
#include "harness/hosts/python/snapshot/wrapping_functions.hpp"
#include "harness/subjects/suite/process_end.hpp"
#include "harness/twins/schedule.hpp"

namespace lifetime::snapshot {
namespace {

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

void note_other_extension(PyObject*) { started_suite().note_other_extension(); }

void note_checked_dependencies(PyObject*) { started_suite().note_checked_dependencies(); }

void watch_end(PyObject* given) { watch_for_end(started_suite(), number_at(given, 0)); }

void prove(PyObject*) { started_suite().prove(); }

void go_deep(PyObject* given) { start_twins(started_suite().journal(), PyTuple_GetItem(given, 0)); }

void wait_for_all(PyObject*) { wait_for_twins(); }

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
    function_named<check_foreign_calls>("check_foreign_calls"),
    function_named<note_other_extension>("note_other_extension"),
    function_named<note_checked_dependencies>("note_checked_dependencies"),
    function_named<watch_end>("watch_for_end"),
    function_named<prove>("prove"),
    function_named<go_deep>("start_twins"),
    function_named<wait_for_all>("wait_for_twins"),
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
  if (!lifetime::snapshot::add_wrapping_functions(module)) return -1;
  return PyModule_AddFunctions(module, lifetime::snapshot::suite_functions.data());
}
