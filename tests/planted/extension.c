// A C extension in which each function has one fault, or is the correct twin of one that has.

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#define FUNCTION(name) static PyObject* name(PyObject* module, PyObject* argument)

static PyObject* doubles_at(void* data, npy_intp count) {
  return PyArray_SimpleNewFromData(1, &count, NPY_DOUBLE, data);
}

// Takes over the reference to `base`.
static PyObject* with_base(PyObject* array, PyObject* base) {
  PyArray_SetBaseObject((PyArrayObject*)array, base);
  return array;
}

static PyObject* converted(PyObject* argument) {
  return PyArray_FROM_OTF(argument, NPY_DOUBLE, NPY_ARRAY_IN_ARRAY);
}

static PyObject* over(PyObject* array) {
  return doubles_at(PyArray_DATA((PyArrayObject*)array), PyArray_SIZE((PyArrayObject*)array));
}

static PyObject* fail(void) {
  PyErr_SetString(PyExc_ValueError, "refused");
  return NULL;
}

static int is_plain(PyObject* argument) {
  return PyArray_Check(argument) && PyArray_TYPE((PyArrayObject*)argument) == NPY_DOUBLE &&
         PyArray_ISCARRAY_RO((PyArrayObject*)argument);
}

// Results.

FUNCTION(proper_view) {
  PyObject* array = converted(argument);
  return array ? with_base(over(array), array) : NULL;
}

FUNCTION(view_without_base) { return is_plain(argument) ? over(argument) : fail(); }

FUNCTION(bare_memoryview) {
  Py_buffer view;
  if (PyObject_GetBuffer(argument, &view, PyBUF_SIMPLE) != 0) return NULL;
  PyObject* result = PyMemoryView_FromMemory(view.buf, view.len, PyBUF_READ);
  PyBuffer_Release(&view);
  return result;
}

FUNCTION(view_of_temporary) {
  PyObject* array = converted(argument);
  if (!array) return NULL;
  Py_INCREF(argument);
  PyObject* result = with_base(over(array), argument);
  Py_DECREF(array);
  return result;
}

FUNCTION(freed_before_return) {
  double* volatile data = calloc(4, sizeof(double));
  PyObject* result = doubles_at(data, 4);
  free(data);
  return result;
}

FUNCTION(freed_in_pythons_heap) {
  double* volatile data = PyMem_Calloc(4, sizeof(double));
  PyObject* result = doubles_at(data, 4);
  PyMem_Free(data);
  return result;
}

FUNCTION(freed_by_next_call) {
  static double* data;
  free(data);
  data = calloc(4, sizeof(double));
  return doubles_at(data, 4);
}

FUNCTION(on_the_stack) {
  double values[4] = {1, 2, 3, 4};
  return doubles_at(values, 4);
}

FUNCTION(scratch) {
  static double value;
  if (!is_plain(argument) || PyArray_SIZE((PyArrayObject*)argument) == 0) return fail();
  value = *(double*)PyArray_DATA((PyArrayObject*)argument);
  return doubles_at(&value, 1);
}

FUNCTION(static_table) {
  static double table[4] = {1, 2, 3, 4};
  return doubles_at(table, 4);
}

static void free_contents(PyObject* capsule) { free(PyCapsule_GetPointer(capsule, NULL)); }

FUNCTION(owned_by_capsule) {
  double* data = calloc(4, sizeof(double));
  return with_base(doubles_at(data, 4), PyCapsule_New(data, NULL, free_contents));
}

FUNCTION(never_freed) { return doubles_at(calloc(4, sizeof(double)), 4); }

FUNCTION(calls_back) {
  double* data = calloc(4, sizeof(double));
  PyObject* result = PyObject_CallFunction(argument, "N", doubles_at(data, 4));
  free(data);
  return result;
}

// References.

FUNCTION(identity) {
  Py_INCREF(argument);
  return argument;
}

FUNCTION(keeps) {
  Py_INCREF(argument);
  Py_RETURN_NONE;
}

FUNCTION(steals) {
  Py_DECREF(argument);
  Py_RETURN_NONE;
}

FUNCTION(returns_borrowed) { return argument; }

FUNCTION(borrowed_base) {
  return is_plain(argument) ? with_base(over(argument), argument) : fail();
}

FUNCTION(keeps_module) { return keeps(module, module); }

FUNCTION(steals_type) { return steals(module, (PyObject*)Py_TYPE(argument)); }

FUNCTION(steals_dtype) {
  return PyArray_FromAny(argument, PyArray_DESCR((PyArrayObject*)argument), 0, 0,
                         NPY_ARRAY_ENSURECOPY, NULL);
}

FUNCTION(borrowed_constant) { return PyDict_GetItemString(PyModule_GetDict(module), "LIMITS"); }

FUNCTION(freed_item) {
  PyObject* item = PyBytes_FromString("an item of its own");
  PyObject* result = Py_BuildValue("(iN)", 1, item);
  Py_DECREF(item);
  return result;
}

// Error paths.

static PyObject* add(PyObject* pair, int leaks) {
  PyObject* first;
  PyObject* second;
  if (!PyArg_ParseTuple(pair, "OO", &first, &second) || !(first = converted(first))) return NULL;
  if (!(second = converted(second))) {
    if (!leaks) Py_DECREF(first);
    return NULL;
  }
  PyObject* sum = PyNumber_Add(first, second);
  Py_DECREF(first);
  Py_DECREF(second);
  return sum;
}

FUNCTION(add_cleanly) { return add(argument, 0); }
FUNCTION(add_and_keep) { return add(argument, 1); }

FUNCTION(loses_block_when_empty) {
  void* volatile block = malloc(40);
  if (PyArray_SIZE((PyArrayObject*)argument) == 0) return fail();
  free(block);
  Py_RETURN_NONE;
}

FUNCTION(holds_buffer_with_gaps) {
  Py_buffer view;
  if (PyObject_GetBuffer(argument, &view, PyBUF_STRIDES) != 0) return NULL;
  if (!PyBuffer_IsContiguous(&view, 'C')) return fail();
  PyBuffer_Release(&view);
  Py_RETURN_NONE;
}

FUNCTION(steals_when_read_only) {
  if (PyArray_ISWRITEABLE((PyArrayObject*)argument)) Py_RETURN_NONE;
  Py_DECREF(argument);
  return fail();
}

FUNCTION(crashes_when_empty) {
  if (PyArray_SIZE((PyArrayObject*)argument) == 0) abort();
  Py_RETURN_NONE;
}

// A type that has memory of its own, and a pointer into an argument.

typedef struct {
  PyObject base;
  double* values;
  npy_intp count;
  const double* weights;
} Box;

static void box_destroy(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  free(((Box*)self)->values);
  PyObject_Free(self);
  Py_DECREF(type);
}

static PyObject* box_fill(PyObject* self, PyObject* array) {
  Box* box = (Box*)self;
  if (!is_plain(array) || PyArray_SIZE((PyArrayObject*)array) == 0) return fail();
  const npy_intp count = PyArray_SIZE((PyArrayObject*)array);
  if (count > box->count) {
    box->values = realloc(box->values, count * sizeof(double));
    memset(box->values, 0, count * sizeof(double));
    box->count = count;
  }
  box->weights = PyArray_DATA((PyArrayObject*)array);
  return identity(self, self);
}

static PyObject* box_bare_view(PyObject* self, PyObject* unused) {
  return doubles_at(((Box*)self)->values, ((Box*)self)->count);
}

static PyObject* box_view(PyObject* self, PyObject* unused) {
  return with_base(box_bare_view(self, unused), identity(self, self));
}

static PyObject* box_first_weight(PyObject* self, PyObject* unused) {
  return PyFloat_FromDouble(((Box*)self)->weights[0]);
}

static PyMethodDef box_methods[] = {{"fill", box_fill, METH_O, NULL},
                                    {"view", box_view, METH_NOARGS, NULL},
                                    {"bare_view", box_bare_view, METH_NOARGS, NULL},
                                    {"first_weight", box_first_weight, METH_NOARGS, NULL},
                                    {0}};
static PyType_Slot box_slots[] = {{Py_tp_dealloc, box_destroy}, {Py_tp_methods, box_methods}, {0}};
static PyType_Spec box_spec = {"extension.Box", sizeof(Box), 0, Py_TPFLAGS_DEFAULT, box_slots};

#define TAKES(flags, name) {#name, name, flags, NULL}

static PyMethodDef functions[] = {TAKES(METH_O, proper_view),
                                  TAKES(METH_O, view_without_base),
                                  TAKES(METH_O, bare_memoryview),
                                  TAKES(METH_O, view_of_temporary),
                                  TAKES(METH_VARARGS, freed_before_return),
                                  TAKES(METH_VARARGS, freed_in_pythons_heap),
                                  TAKES(METH_VARARGS, freed_by_next_call),
                                  TAKES(METH_VARARGS, on_the_stack),
                                  TAKES(METH_O, scratch),
                                  TAKES(METH_VARARGS, static_table),
                                  TAKES(METH_VARARGS, owned_by_capsule),
                                  TAKES(METH_VARARGS, never_freed),
                                  TAKES(METH_O, calls_back),
                                  TAKES(METH_O, identity),
                                  TAKES(METH_O, keeps),
                                  TAKES(METH_O, steals),
                                  TAKES(METH_O, returns_borrowed),
                                  TAKES(METH_O, borrowed_base),
                                  TAKES(METH_VARARGS, keeps_module),
                                  TAKES(METH_O, steals_type),
                                  TAKES(METH_O, steals_dtype),
                                  TAKES(METH_VARARGS, borrowed_constant),
                                  TAKES(METH_VARARGS, freed_item),
                                  TAKES(METH_VARARGS, add_cleanly),
                                  TAKES(METH_VARARGS, add_and_keep),
                                  TAKES(METH_O, loses_block_when_empty),
                                  TAKES(METH_O, holds_buffer_with_gaps),
                                  TAKES(METH_O, steals_when_read_only),
                                  TAKES(METH_O, crashes_when_empty),
                                  {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "extension", NULL, -1, functions};

PyMODINIT_FUNC PyInit_extension(void) {
  import_array();
  PyObject* module = PyModule_Create(&definition);
  PyModule_AddObject(module, "Box", PyType_FromSpec(&box_spec));
  PyModule_AddObject(module, "LIMITS", Py_BuildValue("(dd)", 0.5, 2.5));
  return module;
}
