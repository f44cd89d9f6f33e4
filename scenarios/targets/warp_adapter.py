import numpy
import warp

from lifetime_check import DLPACK_CAPSULES, DLPACK_OBJECTS, Adapter

warp.config.quiet = True
warp.init()

adapter = Adapter(
    "warp",
    warp.__version__,
    make=lambda shape, dtype: warp.array(numpy.ones(shape, dtype), device="cpu"),
    view=lambda array: array[:],
    address=lambda array: array.ptr,
)
adapter.imports(DLPACK_CAPSULES + DLPACK_OBJECTS, warp.from_dlpack, function="from_dlpack")
adapter.imports(
    "ndarray", lambda array: warp.array(array, device="cpu", copy=False), function="array"
)
adapter.imports(
    "ndarray",
    lambda array: warp.from_numpy(array, device="cpu"),
    function="from_numpy",
    entry="from_numpy",
)
adapter.exports(DLPACK_OBJECTS)
adapter.exports("dlpack-legacy", warp.to_dlpack, function="to_dlpack")
adapter.exports("ndarray", lambda array: array.numpy(), function="numpy")
adapter.array_interface()
