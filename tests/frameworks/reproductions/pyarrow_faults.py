import ctypes

import lending
import numpy
import pyarrow


def release_arrow_array_after_exit():
    _, capsule = pyarrow.array(numpy.ones(4)).__arrow_c_array__()
    # Kept for good, so that its destructor neither releases nor frees the struct.
    lending.api.Py_IncRef(ctypes.py_object(capsule))
    address = lending.api.PyCapsule_GetPointer(capsule, b"arrow_array")
    # `release` is the ninth word of an ArrowArray.
    lending.call_after_exit(ctypes.c_void_p.from_address(address + 64), address)


def release_dlpack_after_exit():
    lending.release_after_exit(pyarrow.array(numpy.ones(4)).__dlpack__())


def release_buffer_import_after_exit():
    data = pyarrow.py_buffer(bytearray(16))
    array = pyarrow.Array.from_buffers(pyarrow.float32(), 4, [None, data])
    lending.release_after_exit(array.__dlpack__())
