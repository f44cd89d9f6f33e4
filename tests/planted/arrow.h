// Arrow's structs, and the switch that plants a fault, for the planted extension `exchanges`.

#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

typedef struct Schema {
  const char *format, *name, *metadata;
  int64_t flags, n_children;
  struct Schema **children, *dictionary;
  void (*release)(struct Schema*);
  void* private_data;
} Schema;

typedef struct Array {
  int64_t length, null_count, offset, n_buffers, n_children;
  const void** buffers;
  struct Array **children, *dictionary;
  void (*release)(struct Array*);
  void* private_data;
} Array;

typedef struct Stream {
  int (*get_schema)(struct Stream*, Schema*);
  int (*get_next)(struct Stream*, Array*);
  const char* (*get_last_error)(struct Stream*);
  void (*release)(struct Stream*);
  void* private_data;
} Stream;

static inline int planted(const char* fault) {
  const char* chosen = getenv("PLANTED");
  return chosen && strcmp(chosen, fault) == 0;
}

PyObject* new_table(PyObject* module, PyObject* unused);
PyObject* export_array(PyObject* module, PyObject* table);
PyObject* export_stream(PyObject* module, PyObject* table);
