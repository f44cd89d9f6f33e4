import functools
import importlib
import os
from typing import Any

import numpy

from lifetime_check import DLPACK_OBJECTS, Adapter

# Its telemetry would report each run to its makers, and queue the events on the heap.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
onnxruntime = importlib.import_module("onnxruntime")
OrtValue = onnxruntime.OrtValue


def make(shape: tuple[int, ...], dtype: str) -> Any:
    value = OrtValue.ortvalue_from_shape_and_type(shape, numpy.dtype(dtype).type)
    value.update_inplace(numpy.ones(shape, dtype))
    return value


def field(number: int, contents: bytes) -> bytes:
    """A short field of a protocol buffer."""
    return bytes([number << 3 | 2, len(contents)]) + contents


@functools.cache
def session() -> Any:
    """Of a model whose output y is its float32 input x, so that ONNX need not be installed."""
    floats = field(2, field(1, b"\x08\x01"))
    node = field(1, field(1, b"x") + field(2, b"y") + field(4, b"Identity"))
    graph = (
        node
        + field(2, b"g")
        + field(11, field(1, b"x") + floats)
        + field(12, field(1, b"y") + floats)
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(
        b"\x08\x08" + field(7, graph) + field(8, b"\x10\x0d"), options
    )


def bound(array: Any) -> Any:
    binding = session().io_binding()
    binding.bind_cpu_input("x", array)
    binding.bind_output("y")
    session().run_with_iobinding(binding)
    return binding.get_outputs()[0]


adapter = Adapter("onnxruntime", onnxruntime.__version__, make=make, address=OrtValue.data_ptr)
adapter.imports("ndarray", OrtValue.ortvalue_from_numpy)
adapter.imports("ndarray", bound, function="run_with_iobinding", entry="io_binding")
adapter.exports("ndarray", OrtValue.numpy)
if hasattr(OrtValue, "from_dlpack"):
    adapter.imports(DLPACK_OBJECTS, OrtValue.from_dlpack)
    adapter.exports(DLPACK_OBJECTS)
    adapter.exports("ndarray", entry="array")
adapter.exports(
    "ndarray", lambda value: session().run(None, {"x": value})[0], function="run", entry="run"
)
