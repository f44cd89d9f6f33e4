import math

import numpy
import pyarrow

from lifetime_check import DLPACK_OBJECTS, Adapter, buffer_dtype


def make(shape: tuple[int, ...], dtype: str) -> pyarrow.Array:
    # Arrow does not copy a NumPy array, so its export holds a Python object.
    return pyarrow.array(numpy.ones(math.prod(shape), dtype))


def py_buffer(source: object) -> pyarrow.Array:
    data = pyarrow.py_buffer(source)
    dtype = numpy.dtype(buffer_dtype(source))
    if dtype.kind == "b" or not memoryview(source).c_contiguous:  # type: ignore[arg-type]
        raise TypeError("an Arrow array cannot describe this buffer")
    length = data.size // dtype.itemsize
    return pyarrow.Array.from_buffers(pyarrow.from_numpy_dtype(dtype), length, [None, data])


adapter = Adapter(
    "pyarrow",
    pyarrow.__version__,
    make=make,
    view=lambda array: array.slice(0),
    counter=pyarrow.total_allocated_bytes,
)
adapter.imports("arrow", pyarrow.array, function="array")
adapter.imports("buffer", py_buffer, entry="py_buffer")
adapter.exports(("arrow", *DLPACK_OBJECTS))
adapter.operation("to_numpy", lambda array: array.to_numpy())
