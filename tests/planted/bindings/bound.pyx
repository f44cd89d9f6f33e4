# cython: language_level=3

from cpython.list cimport PyList_GET_ITEM
from cpython.object cimport PyObject
from cpython.ref cimport Py_DECREF, Py_INCREF
from libc.stdlib cimport calloc, free, malloc


cdef extern from *:
    "static void* (*volatile allocate)(size_t) = malloc;  /* The compiler cannot leave it out. */"
    void* allocate(size_t)
    const bint FAULT
    int PyObject_IsTrue(PyObject*) except -1
    bint PyUnicode_Check(PyObject*)

cdef size_t count = 0
cdef void* history[262144]


def both():
    cdef void* first = allocate(100)  # made: both
    if not first:
        raise MemoryError
    try:
        second = bytes(200)
    except MemoryError:
        if not FAULT:
            free(first)
        raise
    free(first)


def call_back(callback):
    cdef void* memory = allocate(100)  # made: call_back
    try:
        callback()
    except BaseException:
        if not FAULT:
            free(memory)
        raise
    free(memory)


def need_float(given):
    if FAULT:
        Py_INCREF(given)  # taken: need_float
    if not isinstance(given, float):
        raise TypeError("no float")
    if FAULT:
        Py_DECREF(given)


def first_is_text(list items not None):
    if not items:
        return False
    owned = None if FAULT else items[0]
    cdef PyObject* item = PyList_GET_ITEM(items, 0)
    PyObject_IsTrue(item)
    return PyUnicode_Check(item)  # read: first_is_text


def remember():
    global count
    count = (count + 1) % (262144 if FAULT else 10)
    free(history[count])
    history[count] = malloc(2000)  # made: remember


cdef class Part:
    cdef long* size
    cdef object owner

    def __repr__(self):
        return repr(self.size[0] if self.size else 0)


cdef class Whole:
    cdef long* size

    def __cinit__(self):
        self.size = <long*>calloc(1, sizeof(long))

    def __dealloc__(self):
        free(self.size)

    def part(self):
        cdef Part part = Part()
        part.size = self.size
        part.owner = None if FAULT else self
        return part
