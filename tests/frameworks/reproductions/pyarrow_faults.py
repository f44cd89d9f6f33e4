import ctypes

import lending
import numpy
import pyarrow


def release_struct_after_exit(capsule, name, words_before_release):
    # Kept for good, so that its destructor neither releases nor frees the struct.
    lending.api.Py_IncRef(ctypes.py_object(capsule))
    address = lending.api.PyCapsule_GetPointer(capsule, name)
    release = ctypes.c_void_p.from_address(address + 8 * words_before_release)
    lending.call_after_exit(release, address)


def release_arrow_array_after_exit():
    _, capsule = pyarrow.array(numpy.ones(4)).__arrow_c_array__()
    release_struct_after_exit(capsule, b"arrow_array", 8)


def release_stream_after_exit():
    capsule = pyarrow.chunked_array([numpy.ones(4)]).__arrow_c_stream__()
    release_struct_after_exit(capsule, b"arrow_array_stream", 3)


def export_view_without_long_strings():
    pyarrow.array([None], pyarrow.string()).cast(pyarrow.string_view()).__arrow_c_array__()


def release_dlpack_after_exit():
    lending.release_after_exit(pyarrow.array(numpy.ones(4)).__dlpack__())


def release_buffer_import_after_exit():
    data = pyarrow.py_buffer(bytearray(16))
    array = pyarrow.Array.from_buffers(pyarrow.float32(), 4, [None, data])
    lending.release_after_exit(array.__dlpack__())
