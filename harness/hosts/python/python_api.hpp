#pragma once

#include <sys/types.h>

#include <cstddef>

// The part of CPython's stable ABI that the host uses. Weak, so that the loader finds each name in
// the running interpreter, and a native worker does without. PyObject stays incomplete: its layout
// differs between builds.

#pragma GCC visibility push(default)
extern "C" {

struct PyObject;
struct PyThreadState;

struct PyMethodDef {
  const char* name;
  PyObject* (*function)(PyObject* self, PyObject* argument);
  int flags;
  const char* doc;
};

struct PyType_Slot {
  int slot;
  void* function;
};

struct PyType_Spec {
  const char* name;
  int basic_size;
  int item_size;
  unsigned int flags;
  PyType_Slot* slots;
};

struct PyMemAllocatorEx {
  void* context;
  void* (*malloc)(void* context, std::size_t size);
  void* (*calloc)(void* context, std::size_t items, std::size_t size);
  void* (*realloc)(void* context, void* block, std::size_t size);
  void (*free)(void* context, void* block);
};

inline constexpr int raw_domain = 0;
inline constexpr int memory_domain = 1;
inline constexpr int object_domain = 2;

struct Py_buffer {
  void* buf;
  PyObject* obj;
  ssize_t len;
  ssize_t itemsize;
  int readonly;
  int ndim;
  char* format;
  ssize_t* shape;
  ssize_t* strides;
  ssize_t* suboffsets;
  void* internal;
};

[[gnu::weak]] extern PyObject* PyExc_BufferError;
[[gnu::weak]] extern PyObject* PyExc_ArithmeticError;
[[gnu::weak]] extern PyObject PyTuple_Type;
[[gnu::weak]] extern PyObject PyList_Type;
[[gnu::weak]] extern PyObject PyDict_Type;

[[gnu::weak]] void Py_IncRef(PyObject*);
[[gnu::weak]] void Py_DecRef(PyObject*);
[[gnu::weak]] PyObject* Py_BuildValue(const char* format, ...);

[[gnu::weak]] PyObject* PyObject_GetAttrString(PyObject*, const char*);
[[gnu::weak]] PyObject* PyObject_Call(PyObject* callable, PyObject* tuple, PyObject* keywords);
[[gnu::weak]] PyObject* PyObject_CallFunctionObjArgs(PyObject* callable, ...);
[[gnu::weak]] PyObject* PyObject_Type(PyObject*);
[[gnu::weak]] int PyType_IsSubtype(PyObject* type, PyObject* base);
[[gnu::weak]] int PyCallable_Check(PyObject*);
[[gnu::weak]] int PyObject_IsTrue(PyObject*);
[[gnu::weak]] void* PyType_GetSlot(PyObject* type, int slot);
[[gnu::weak]] int PyObject_GetBuffer(PyObject*, Py_buffer*, int flags);
[[gnu::weak]] void PyBuffer_Release(Py_buffer*);

[[gnu::weak]] PyObject* PyTuple_Pack(ssize_t size, ...);
[[gnu::weak]] PyObject* PyTuple_New(ssize_t size);
[[gnu::weak]] int PyTuple_SetItem(PyObject*, ssize_t, PyObject* stolen);
[[gnu::weak]] PyObject* PyTuple_GetItem(PyObject*, ssize_t);
[[gnu::weak]] ssize_t PyTuple_Size(PyObject*);
[[gnu::weak]] PyObject* PyList_GetItem(PyObject*, ssize_t);
[[gnu::weak]] ssize_t PyList_Size(PyObject*);
[[gnu::weak]] int PyList_Append(PyObject*, PyObject* item);
[[gnu::weak]] PyObject* PyIter_Next(PyObject*);
[[gnu::weak]] int PyDict_Next(PyObject*, ssize_t* place, PyObject** key, PyObject** value);
[[gnu::weak]] ssize_t PySequence_Size(PyObject*);
[[gnu::weak]] PyObject* PySequence_GetItem(PyObject*, ssize_t);
[[gnu::weak]] PyObject* PyBool_FromLong(long);
[[gnu::weak]] void* PyLong_AsVoidPtr(PyObject*);
[[gnu::weak]] long long PyLong_AsLongLong(PyObject*);
[[gnu::weak]] const char* PyUnicode_AsUTF8AndSize(PyObject*, ssize_t* size);
[[gnu::weak]] int PyBytes_AsStringAndSize(PyObject*, char** bytes, ssize_t* size);
[[gnu::weak]] PyObject* PyWeakref_NewRef(PyObject*, PyObject* callback);
[[gnu::weak]] PyObject* PyCFunction_NewEx(PyMethodDef*, PyObject* self, PyObject* module);
[[gnu::weak]] PyObject* PyType_FromSpec(PyType_Spec*);
[[gnu::weak]] PyObject* PyType_GenericAlloc(PyObject* type, ssize_t items);

[[gnu::weak]] PyObject* PyCapsule_New(void*, const char* name, void (*destructor)(PyObject*));
[[gnu::weak]] void* PyCapsule_GetPointer(PyObject*, const char* name);
[[gnu::weak]] int PyCapsule_IsValid(PyObject*, const char* name);
[[gnu::weak]] int PyCapsule_SetName(PyObject*, const char* name);
[[gnu::weak]] void* PyCapsule_GetContext(PyObject*);
[[gnu::weak]] int PyCapsule_SetContext(PyObject*, void*);

[[gnu::weak]] PyObject* PyErr_Occurred();
[[gnu::weak]] void PyErr_Clear();
[[gnu::weak]] unsigned PyType_ClearCache();
[[gnu::weak]] void PyErr_SetString(PyObject* type, const char* message);
[[gnu::weak]] void PyErr_Fetch(PyObject** type, PyObject** value, PyObject** traceback);
[[gnu::weak]] void PyErr_Restore(PyObject* type, PyObject* value, PyObject* traceback);
[[gnu::weak]] void PyErr_NormalizeException(PyObject** type, PyObject** value, PyObject** trace);
[[gnu::weak]] int PyException_SetTraceback(PyObject* exception, PyObject* traceback);

// Not in the stable ABI, but the same in every release from 3.9.
[[gnu::weak]] void PyEval_SetProfile(int (*function)(PyObject*, PyObject* frame, int event,
                                                     PyObject*),
                                     PyObject*);

[[gnu::weak]] void PyMem_GetAllocator(int domain, PyMemAllocatorEx*);
[[gnu::weak]] void PyMem_SetAllocator(int domain, PyMemAllocatorEx*);
[[gnu::weak]] PyObject* PyFrame_GetCode(PyObject* frame);
[[gnu::weak]] int PyFrame_GetLineNumber(PyObject* frame);

[[gnu::weak]] PyThreadState* PyEval_SaveThread();
[[gnu::weak]] void PyEval_RestoreThread(PyThreadState*);
[[gnu::weak]] int PyGILState_Ensure();
[[gnu::weak]] void PyGILState_Release(int state);
[[gnu::weak]] void PyOS_BeforeFork();
[[gnu::weak]] void PyOS_AfterFork_Parent();
[[gnu::weak]] void PyOS_AfterFork_Child();

}  // extern "C"
#pragma GCC visibility pop
