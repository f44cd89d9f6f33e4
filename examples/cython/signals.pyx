# cython: language_level=3, embedsignature=True
# A small Cython extension. With FAULT, `Recording.samples` returns a view that does not keep its
# recording alive.

from cpython.buffer cimport PyBUF_READ, PyBuffer_FillInfo
from cpython.memoryview cimport PyMemoryView_FromMemory
from libc.stdlib cimport free, malloc

cdef extern from *:
    const bint FAULT


cdef class Recording:
    cdef double* values
    cdef Py_ssize_t size

    def __init__(self, const double[:] signal):
        if self.values != NULL:
            raise RuntimeError("it has been recorded already")
        self.size = len(signal) * sizeof(double)
        self.values = <double*>malloc(self.size + 1)
        if self.values == NULL:
            raise MemoryError()
        for i in range(len(signal)):
            self.values[i] = signal[i]

    def __dealloc__(self):
        free(self.values)

    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_FillInfo(view, self, self.values, self.size, True, flags)

    def samples(self):
        if FAULT:
            return PyMemoryView_FromMemory(<char*>self.values, self.size, PyBUF_READ).cast("d")
        return memoryview(self).cast("d")
