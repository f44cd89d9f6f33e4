import ctypes
import sys
from ctypes import byref, c_int64, c_void_p

shim = ctypes.CDLL(f"{sys.prefix}/lib/libtorch_cpu.so")
values = (ctypes.c_float * 4)()


def description(data, sizes, strides):
    axes = [(c_int64 * len(sizes))(*numbers) for numbers in (sizes, strides)]
    dtype, device = shim.aoti_torch_dtype_float32(), shim.aoti_torch_device_type_cpu()
    return data, c_int64(len(sizes)), *axes, c_int64(0), dtype, device, -1


def wrap_and_drop(data, sizes, strides):
    """Returns whether torch_from_blob took it, and the number of deleter calls."""
    calls, tensor = [], c_void_p()
    deleter = ctypes.CFUNCTYPE(None, c_void_p, c_void_p)(lambda *both: calls.append(both))
    rest = shim.aoti_torch_layout_strided(), None, c_int64(0), deleter, None
    taken = shim.torch_from_blob(*description(data, sizes, strides), byref(tensor), *rest) == 0
    if taken:
        shim.aoti_torch_delete_tensor_object(tensor)
    return taken, len(calls)


def null_data_is_kept():
    assert wrap_and_drop(values, [0], [1]) == (True, 1)
    return wrap_and_drop(None, [0], [1]) == (True, 0)


def refusal_sometimes_releases():
    assert wrap_and_drop(values, [-1], [1]) == (False, 0)
    return wrap_and_drop(values, [1 << 40, 1 << 40], [0, 0]) == (False, 1)


def borrow_negative_stride():
    last = byref(values, 12)
    shim.aoti_torch_create_tensor_from_blob(*description(last, [4], [-1]), byref(c_void_p()))
