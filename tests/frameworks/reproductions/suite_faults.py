"""What `pytest --lifetimes` and checks files find in public libraries, without the harness."""

import contextlib
import ctypes
import gc
import io
import sys

import numpy as np

CALLS = 1000


class HeapInfo(ctypes.Structure):
    _fields_ = (
        ("before", ctypes.c_size_t * 7),
        ("used", ctypes.c_size_t),
        ("after", ctypes.c_size_t * 2),
    )


def gain_of(work, read):
    """Per call, after a warm-up."""
    levels = []
    for _ in range(2):
        for _ in range(CALLS):
            work()
        gc.collect()
        levels.append(read())
    return (levels[1] - levels[0]) / CALLS


def heap_bytes():
    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = HeapInfo
    return mallinfo2().used


def numpy_keeps_the_default_dtype():
    return gain_of(lambda: np.zeros(3), lambda: sys.getrefcount(np.dtype(float))) > 0.9


def shapely_keeps_a_refused_curve():
    import shapely

    def read_curve():
        with contextlib.suppress(NotImplementedError):
            shapely.from_wkt("CIRCULARSTRING(1 3,2 4,3 1)")

    return gain_of(read_curve, heap_bytes) > 100


def h5py_keeps_the_dtype_of_a_ragged_attribute():
    import h5py

    with h5py.File(io.BytesIO(), "w") as file:
        ragged = np.array([np.arange(3), np.arange(4)], h5py.vlen_dtype(int))
        file.attrs["ragged"] = ragged
        return gain_of(lambda: file.attrs["ragged"], lambda: sys.getrefcount(np.dtype(int))) > 0.9


def h5py_loses_a_text_fill_value():
    import h5py

    with h5py.File(io.BytesIO(), "w") as file:
        texts = file.create_dataset("texts", (2,), h5py.string_dtype(), fillvalue=b"x" * 200)
        return gain_of(lambda: texts.fillvalue, heap_bytes) > 100
