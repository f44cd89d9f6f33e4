import math
from typing import Any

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


def nested(array: pyarrow.Array) -> pyarrow.StructArray:
    """A slice of a struct that has the array, and every kind of buffer in Arrow's own memory."""
    array = array.slice(0, 64)
    words = pyarrow.array([None, "a string too long for a view", "b"] * 2).take(
        [0] + [1] * len(array)
    )
    lists = pyarrow.ListArray.from_arrays(range(len(words) + 1), words)
    others = [column.slice(0, len(array)) for column in (lists, words, words.dictionary_encode())]
    others.append(words.cast(pyarrow.string_view()).slice(1))
    return pyarrow.StructArray.from_arrays([array, *others], list("abcde")).slice(
        min(1, len(array))
    )


def stream(source: Any) -> Any:
    is_array = isinstance(source, pyarrow.Array)
    return (pyarrow.chunked_array([source]) if is_array else source).__arrow_c_stream__()


def stream_of_batches(array: pyarrow.Array) -> Any:
    batch = pyarrow.RecordBatch.from_struct_array(nested(array))
    table = pyarrow.Table.from_batches([batch, batch.slice(0, 0), batch])
    return table.replace_schema_metadata({"key": "value"}).__arrow_c_stream__()


adapter = Adapter(
    "pyarrow",
    pyarrow.__version__,
    make=make,
    view=lambda array: array.slice(0),
    counter=pyarrow.total_allocated_bytes,
)
adapter.imports("arrow", pyarrow.array, function="array")
adapter.imports("buffer", py_buffer, entry="py_buffer")
adapter.imports("ndarray", pyarrow.array, function="array")
adapter.imports("arrow-stream", pyarrow.table, function="table")
adapter.imports(
    "arrow-stream", pyarrow.chunked_array, function="chunked_array", entry="chunked_array"
)
adapter.imports("arrow-stream", pyarrow.RecordBatchReader.from_stream, entry="from_stream")
adapter.exports(("arrow", *DLPACK_OBJECTS))
adapter.exports("arrow-stream", stream, function="__arrow_c_stream__")
adapter.exports("ndarray", lambda array: array.to_numpy(), function="to_numpy")
adapter.exports("ndarray", entry="array")
adapter.exports(
    "arrow",
    lambda array: nested(array).__arrow_c_array__(),
    function="__arrow_c_array__",
    entry="nested",
)
adapter.exports("arrow-stream", stream_of_batches, function="__arrow_c_stream__", entry="batches")
adapter.operation("to_numpy", lambda array: array.to_numpy())
