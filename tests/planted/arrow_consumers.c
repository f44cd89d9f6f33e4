// Consumers of streams, nested arrays and sources with several protocols. Each is correct unless
// $PLANTED names one of its faults.

#include "arrow.h"

static volatile char last_byte;

static void touch(const void* address) {
  if (address) last_byte = *(const char*)address;
}

static PyObject* drain(PyObject* module, PyObject* source) {
  PyObject* capsule = PyObject_CallMethod(source, "__arrow_c_stream__", NULL);
  if (!capsule) return NULL;
  Stream* given = PyCapsule_GetPointer(capsule, "arrow_array_stream");
  Stream moved = *given;
  Stream* stream = planted("stays-in-capsule") ? given : &moved;
  if (!planted("does-not-mark") && stream == &moved) given->release = NULL;
  Py_DECREF(capsule);
  Schema schema = {0};
  Array last = {0};
  int error = stream->get_schema(stream, &schema);
  while (!error) {
    Array batch;
    error = stream->get_next(stream, &batch);
    if (error || !batch.release) break;
    if (batch.length == 0 && planted("keeps-empty-batch")) continue;
    Array copy = last;
    if (last.release) last.release(&last);
    if (copy.release && planted("releases-batch-twice")) copy.release(&copy);
    last = batch;
  }
  Stream stale = *stream;
  if (stream->release && !(error && planted("keeps-failed-stream"))) stream->release(stream);
  if (planted("calls-released-stream")) stale.get_next(&stale, &(Array){0});
  if (schema.release && !(!last.release && !error && planted("keeps-schema-of-nothing")))
    schema.release(&schema);
  if (last.release) touch(last.children[0]->buffers);
  if (last.release && !(error && planted("keeps-batch-on-error"))) last.release(&last);
  return error ? PyErr_Format(PyExc_OSError, "the stream failed") : Py_NewRef(Py_None);
}

static PyObject* first_child(PyObject* module, PyObject* source) {
  PyObject* capsules = PyObject_CallMethod(source, "__arrow_c_array__", NULL);
  if (!capsules) return NULL;
  Schema* schema = PyCapsule_GetPointer(PyTuple_GET_ITEM(capsules, 0), "arrow_schema");
  Array* given = PyCapsule_GetPointer(PyTuple_GET_ITEM(capsules, 1), "arrow_array");
  const char* metadata = schema->metadata;
  Array array = *given;
  given->release = NULL;
  Py_DECREF(capsules);
  if (planted("reads-released-metadata")) touch(metadata);
  if (array.dictionary && planted("keeps-dictionary-array")) Py_RETURN_NONE;
  Array child = {0};
  if (array.n_children > 0) {
    child = *array.children[0];
    array.children[0]->release = NULL;
  }
  const void* validity = array.n_children > 2 ? array.children[2]->buffers[0] : NULL;
  if (validity && planted("releases-child-in-place")) array.children[2]->release(array.children[2]);
  array.release(&array);
  if (planted("reads-released-validity")) touch(validity);
  if (child.release) touch(child.buffers);
  if (child.release && !planted("keeps-moved-child")) child.release(&child);
  Py_RETURN_NONE;
}

// Its fields lie as in DLPack's legacy struct.
typedef struct Managed {
  void* data;
  int32_t device[2], ndim, dtype;
  int64_t *shape, *strides, byte_offset;
  void* context;
  void (*deleter)(struct Managed*);
} Managed;

static int is_vector_by_dlpack(PyObject* source) {
  PyObject* capsule = PyObject_CallMethod(source, "__dlpack__", NULL);
  Managed* managed = capsule ? PyCapsule_GetPointer(capsule, "dltensor") : NULL;
  PyErr_Clear();
  if (managed) PyCapsule_SetName(capsule, "used_dltensor");
  Py_XDECREF(capsule);
  const int is_vector = managed && managed->ndim == 1;
  const int falls_back = !is_vector && PyObject_CheckBuffer(source);
  if (managed && managed->deleter && !(falls_back && planted("keeps-first-protocol")))
    managed->deleter(managed);
  return is_vector;
}

static PyObject* fall_back(PyObject* module, PyObject* source) {
  Py_buffer view;
  const int has_buffer = PyObject_GetBuffer(source, &view, PyBUF_STRIDES) == 0;
  PyErr_Clear();
  const int is_vector = is_vector_by_dlpack(source);
  if (has_buffer && !(is_vector && planted("keeps-unused-buffer"))) PyBuffer_Release(&view);
  if (!has_buffer && is_vector && planted("releases-refused-buffer")) {
    PyBuffer_FillInfo(&view, source, NULL, 0, 1, PyBUF_SIMPLE);
    PyBuffer_Release(&view);
  }
  Py_RETURN_NONE;
}

static PyMethodDef functions[] = {{"drain", drain, METH_O},
                                  {"first_child", first_child, METH_O},
                                  {"fall_back", fall_back, METH_O},
                                  {"new_table", new_table, METH_NOARGS},
                                  {"export_array", export_array, METH_O},
                                  {"export_stream", export_stream, METH_O},
                                  {NULL}};

PyMODINIT_FUNC PyInit_exchanges(void) {
  static PyModuleDef module = {PyModuleDef_HEAD_INIT, "exchanges", NULL, -1, functions};
  return PyModule_Create(&module);
}
