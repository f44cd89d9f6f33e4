"""Prints the seconds per import of a bare C loop and of a ctypes script. Runs beside PyTorch."""

import ctypes
import sys
import time
from collections.abc import Callable

from torch.utils.dlpack import from_dlpack

Deleter = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


class Managed(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("dtype", ctypes.c_uint8 * 4),
        ("shape", ctypes.c_void_p),
        ("strides", ctypes.c_void_p),
        ("byte_offset", ctypes.c_uint64),
        ("context", ctypes.c_void_p),
        ("deleter", Deleter),
    )


def ctypes_loop(times: int) -> None:
    """What the harness does: a malloc'd blob, a counted deleter, a capsule with a destructor."""
    api, libc, address = ctypes.pythonapi, ctypes.CDLL(None), ctypes.c_void_p
    api.PyCapsule_New.restype = ctypes.py_object
    api.PyCapsule_New.argtypes = (address, ctypes.c_char_p, Deleter)
    api.PyCapsule_IsValid.argtypes = (address, ctypes.c_char_p)
    libc.malloc.restype, libc.free.argtypes = address, (address,)
    lent: dict[int, tuple[Managed, object, object]] = {}

    def destroy_capsule(capsule: int) -> None:
        assert not api.PyCapsule_IsValid(capsule, b"dltensor")

    deleter = Deleter(lambda struct: libc.free(lent.pop(struct)[0].data))
    destructor = Deleter(destroy_capsule)
    for _ in range(times):
        data, shape, strides = libc.malloc(16), ctypes.c_int64(4), ctypes.c_int64(1)
        at = ctypes.addressof
        managed = Managed(data, (1, 0), 1, (2, 32, 1, 0), at(shape), at(strides), 0, 0, deleter)
        lent[at(managed)] = (managed, shape, strides)
        from_dlpack(api.PyCapsule_New(at(managed), b"dltensor", destructor))
    assert not lent


def seconds_each(loop: Callable[[int], object], times: int) -> float:
    loop(1000)
    start = time.perf_counter()
    loop(times)
    return (time.perf_counter() - start) / times


bare_loop = ctypes.PyDLL(sys.argv[1]).bare_loop
bare_loop.argtypes = (ctypes.py_object, ctypes.c_long)
print(seconds_each(lambda n: bare_loop(from_dlpack, n), 500_000), seconds_each(ctypes_loop, 30_000))
