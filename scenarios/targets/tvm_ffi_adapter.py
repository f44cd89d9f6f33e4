import numpy
import tvm_ffi

from lifetime_check import DLPACK_CAPSULES, DLPACK_OBJECTS, Adapter

adapter = Adapter(
    "tvm-ffi",
    tvm_ffi.__version__,
    make=lambda shape, dtype: tvm_ffi.from_dlpack(numpy.ones(shape, dtype)),
    view=tvm_ffi.from_dlpack,
)
adapter.imports(DLPACK_CAPSULES + DLPACK_OBJECTS, tvm_ffi.from_dlpack, function="from_dlpack")
adapter.exports(DLPACK_OBJECTS)
adapter.exchange_api(tvm_ffi.Tensor)
