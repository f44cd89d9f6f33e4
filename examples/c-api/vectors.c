// A small extension on the plain C API. With FAULT, `dot` keeps `a` when it refuses `b`.

#include <Python.h>
#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

static PyArrayObject* as_vector(PyObject* given) {
  return (PyArrayObject*)PyArray_FROMANY(given, NPY_DOUBLE, 1, 1, NPY_ARRAY_IN_ARRAY);
}

static PyObject* product_of(PyArrayObject* a, PyArrayObject* b) {
  if (PyArray_SIZE(a) != PyArray_SIZE(b))
    return PyErr_Format(PyExc_ValueError, "the lengths differ");
  const double* left = PyArray_DATA(a);
  const double* right = PyArray_DATA(b);
  double sum = 0;
  for (npy_intp i = 0; i < PyArray_SIZE(a); ++i) sum += left[i] * right[i];
  return PyFloat_FromDouble(sum);
}

static PyObject* dot(PyObject* module, PyObject* arguments) {
  PyObject* first;
  PyObject* second;
  if (!PyArg_ParseTuple(arguments, "OO", &first, &second)) return NULL;
  PyArrayObject* a = as_vector(first);
  if (!a) return NULL;
  PyArrayObject* b = as_vector(second);
  if (!b) {
    if (!FAULT) Py_DECREF(a);
    return NULL;
  }
  PyObject* product = product_of(a, b);
  Py_DECREF(a);
  Py_DECREF(b);
  return product;
}

static PyMethodDef functions[] = {
    {"dot", dot, METH_VARARGS, "dot(a, b)\n--\n\nThe scalar product of two vectors."}, {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "vectors", NULL, -1, functions};

PyMODINIT_FUNC PyInit_vectors(void) {
  import_array();
  return PyModule_Create(&definition);
}
