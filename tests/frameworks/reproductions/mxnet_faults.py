import ctypes
import importlib.util
from ctypes import byref, c_void_p
from pathlib import Path

from lending import Lent

# The C API alone: the package is not imported.
mxnet = ctypes.CDLL(str(Path(importlib.util.find_spec("mxnet").origin).with_name("libmxnet.so")))


def from_dlpack(lent, transient):
    """None if it is refused."""
    array = c_void_p()
    if transient:
        status = mxnet.MXNDArrayFromDLPackEx(byref(lent.managed), True, byref(array))
    else:
        status = mxnet.MXNDArrayFromDLPack(byref(lent.managed), byref(array))
    return array if status == 0 else None


def byte_offset_is_ignored(transient):
    copy = (ctypes.c_float * 4)()
    array = from_dlpack(Lent(byte_offset=8), transient)
    assert mxnet.MXNDArraySyncCopyToCPU(array, copy, ctypes.c_size_t(4)) == 0
    return list(copy) == [0, 1, 2, 3]


class MallocInfo(ctypes.Structure):
    _fields_ = (("_", ctypes.c_int * 7), ("bytes_in_use", ctypes.c_int), ("__", ctypes.c_int * 2))


def bytes_lost_per_call(call, times=2000):
    mallinfo = ctypes.CDLL(None).mallinfo
    mallinfo.restype = MallocInfo
    in_use = []
    for _ in range(2):
        for _ in range(times):
            call()
        in_use.append(mallinfo().bytes_in_use)
    return (in_use[1] - in_use[0]) / times


def bytes_lost_per_refusal(transient):
    gapped = Lent(strides=(3,))
    assert not from_dlpack(gapped, transient)
    return bytes_lost_per_call(lambda: from_dlpack(gapped, transient))


def refused_transient_import_leaks():
    assert bytes_lost_per_refusal(transient=False) < 1
    return bytes_lost_per_refusal(transient=True) >= ctypes.sizeof(Lent().managed)


def bytes_lost_per_negation(dtype_code):
    array, negative = c_void_p(), c_void_p()
    assert (
        mxnet.MXNDArrayCreateEx((ctypes.c_uint32 * 1)(2), 1, 1, 0, 0, dtype_code, byref(array)) == 0
    )
    assert mxnet.NNGetOpHandle(b"negative", byref(negative)) == 0

    def negate():
        count, results = ctypes.c_int(), ctypes.POINTER(c_void_p)()
        assert (
            mxnet.MXImperativeInvoke(
                negative, 1, byref(array), byref(count), byref(results), 0, None, None
            )
            == 0
        )
        mxnet.MXNDArrayFree(c_void_p(results[0]))
        mxnet.MXNDArrayWaitAll()

    return bytes_lost_per_call(negate)


def failed_operator_leaks():
    float32, boolean = 0, 7
    assert bytes_lost_per_negation(float32) < 16
    return bytes_lost_per_negation(boolean) > 64
