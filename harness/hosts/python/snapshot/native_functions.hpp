#pragma once

#include <string>

#include "harness/hosts/python/snapshot/cpython.hpp"
#include "harness/model/errors.hpp"

// For functions of the meters that Python calls with a tuple.

namespace lifetime::snapshot {

inline std::string bytes_at(PyObject* arguments, ssize_t place) {
  char* bytes = nullptr;
  ssize_t size = 0;
  if (PyBytes_AsStringAndSize(PyTuple_GetItem(arguments, place), &bytes, &size) != 0)
    throw CannotCheck("an argument is not bytes");
  return {bytes, static_cast<std::size_t>(size)};
}

inline Address object_at(PyObject* arguments, ssize_t place) {
  return address_of(PyTuple_GetItem(arguments, place));
}

inline int number_at(PyObject* arguments, ssize_t place) {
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

}  // namespace lifetime::snapshot
