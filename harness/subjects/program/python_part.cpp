#include "harness/subjects/program/python_part.hpp"

#include <cstring>

#include "harness/hosts/python/snapshot/border.hpp"
#include "harness/hosts/python/snapshot/count_log.hpp"
#include "harness/hosts/python/snapshot/entry_points.hpp"
#include "harness/hosts/python/snapshot/frames.hpp"
#include "harness/hosts/python/snapshot/imports.hpp"
#include "harness/hosts/python/snapshot/lines.hpp"
#include "harness/hosts/python/snapshot/native_functions.hpp"
#include "harness/hosts/python/snapshot/snapshot.hpp"
#include "harness/hosts/python/snapshot/wrapping_functions.hpp"
#include "harness/meters/snapshot/memory_map.hpp"

namespace lifetime::snapshot {
namespace {

struct PythonPart {
  Watcher* watcher = nullptr;
  const char* file = nullptr;
  /// The globals of that file, once an extension has needed it.
  PyObject* names = nullptr;
};
constinit PythonPart python_part;

bool wrap_extension(PyObject* given) {
  return check_extension(bytes_at(given, 0), bytes_at(given, 1), object_at(given, 2));
}
void ignore_extension(PyObject*) {}

constinit std::array watch_functions{function_named<wrap_extension>("check_extension"),
                                     function_named<ignore_extension>("note_other_extension"),
                                     PyMethodDef{}};

bool is_of_standard_library(PyObject* module) {
  PyObject* file = PyObject_GetAttrString(module, "__file__");
  const bool is_it = !file || !has_flag(type_of(address_of(file)), unicode_subclass) ||
                     letters_of(address_of(file)).find("/lib-dynload/") != std::string::npos;
  PyErr_Clear();
  Py_DecRef(file);
  return is_it;
}

PyObject* load_python_part() {
  constexpr int file_input = 257;
  PyObject* meters = PyModule_New("lifetime_check_meters");
  if (!meters || !add_wrapping_functions(meters) ||
      PyModule_AddFunctions(meters, watch_functions.data()) != 0)
    return nullptr;
  python_part.names = Py_BuildValue("{sOsNsy}", "__builtins__", PyEval_GetBuiltins(), "METERS",
                                    meters, "FILE", python_part.file);
  return python_part.names
             ? PyRun_StringFlags("with open(FILE, 'rb') as file: exec(file.read())", file_input,
                                 python_part.names, python_part.names, nullptr)
             : nullptr;
}

/// A program without extensions gets no module and no code of ours.
PyObject* on_extension(PyObject*, PyObject* module) {
  if (is_of_standard_library(module)) return Py_BuildValue("");
  if (!python_part.names) Py_DecRef(load_python_part());
  PyObject* function = python_part.names && !PyErr_Occurred()
                           ? PyDict_GetItemString(python_part.names, "on_import")
                           : nullptr;
  if (function) Py_DecRef(PyObject_CallFunctionObjArgs(function, module, nullptr));
  if (PyErr_Occurred()) {
    if (PyErr_ExceptionMatches(PyExc_Exception) == 0) return nullptr;
    PyErr_Clear();
    python_part.watcher->note_unchecked(Why::extensions_not_wrapped);
  }
  return Py_BuildValue("");
}

/// The interpreter empties its modules afterwards, and frees only a part of what it has.
PyObject* before_shutdown(PyObject*, PyObject*) {
  python_part.watcher->end();
  return Py_BuildValue("");
}

void add_callbacks() {
  constexpr int no_arguments = 0x4;
  constexpr int one_argument = 0x8;
  constinit static PyMethodDef at_import{"on_extension", on_extension, one_argument, nullptr};
  constinit static PyMethodDef at_end{"before_shutdown", before_shutdown, no_arguments, nullptr};
  PyObject* importer = PyImport_ImportModule("_imp");
  PyObject* endings = PyImport_ImportModule("atexit");
  if (importer) watch_imports(importer, PyCFunction_NewEx(&at_import, nullptr, nullptr));
  if (endings)
    Py_DecRef(PyObject_CallMethod(endings, "register", "N",
                                  PyCFunction_NewEx(&at_end, nullptr, nullptr)));
  Py_DecRef(importer);
  Py_DecRef(endings);
  PyErr_Clear();
}

int start_python_part(void*) {
  ++this_thread.excused;
  if (learn_interpreter()) {
    constexpr std::uint32_t calls_in_a_period = 16;
    most_watched_calls = calls_in_a_period;
    watches_shared_objects = false;
    start_meters_of_objects();
    if (!sees_objects()) python_part.watcher->note_unchecked(Why::unknown_python_allocator);
    if (learn_frames()) start_reading_lines();
    add_callbacks();
  } else {
    cpython = {};
  }
  if (!running_line) python_part.watcher->note_unchecked(Why::unknown_frames);
  --this_thread.excused;
  return 0;
}

void start_if_running() {
  if (Py_IsInitialized() == 0 || PyGILState_Check() == 0) return;
  python_part.watcher->until_started = nullptr;
  Py_AddPendingCall(start_python_part, nullptr);
}

}  // namespace

void await_python(Watcher& watcher, const char* file) {
  if (!Py_IsInitialized || std::strncmp(Py_GetVersion(), "3.", 2) != 0) return;
  if (std::strtol(Py_GetVersion() + 2, nullptr, 10) < 9)
    return watcher.note_unchecked(Why::unknown_frames);
  python_part = {&watcher, file};
  // What the interpreter makes as it starts is no part of the program.
  set_host_code(module_around(address_of(Py_IsInitialized)), 0);
  watcher.until_started = start_if_running;
}

}  // namespace lifetime::snapshot
