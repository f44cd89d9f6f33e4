import numpy
import tvm_ffi
from lending import READ_ONLY, Lent, exports_as_writable, shares_memory, take


def requested_copy_is_an_alias(role):
    tensor = tvm_ffi.from_dlpack(Lent().capsule if role == "consumer" else numpy.ones(4))
    return shares_memory(tensor.__dlpack__(copy=True), take(tensor.__dlpack__()).tensor.data)


def accepts_major_2():
    return not Lent(major=2).is_refused_by(tvm_ffi.from_dlpack)


def read_only_becomes_writable():
    lent = Lent(major=1, flags=READ_ONLY)
    return exports_as_writable(tvm_ffi.from_dlpack(lent.capsule), lent.address)


def other_device_is_ignored():
    capsule = tvm_ffi.from_dlpack(numpy.ones(4)).__dlpack__(dl_device=(4, 0))
    return tuple(take(capsule).tensor.device) == (1, 0)
