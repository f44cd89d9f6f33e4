import math
from typing import Any

from arro3 import core

from lifetime_check import Adapter


def make(shape: tuple[int, ...], dtype: str) -> core.Array:
    one = True if dtype == "bool" else 1
    return core.Array([one] * math.prod(shape), getattr(core.DataType, dtype)())


def stream(held: Any) -> Any:
    return (
        core.ChunkedArray([held]) if isinstance(held, core.Array) else held
    ).__arrow_c_stream__()


adapter = Adapter("arro3", core.__version__, make=make, view=lambda held: held.slice(0, len(held)))
adapter.imports("arrow", core.Array.from_arrow, function="Array.from_arrow")
adapter.imports("buffer", core.Array.from_buffer, function="Array.from_buffer")
adapter.imports("ndarray", core.Array.from_numpy, function="Array.from_numpy")
adapter.imports("arrow-stream", core.Table.from_arrow, function="Table.from_arrow")
adapter.imports(
    "arrow-stream", core.ArrayReader.from_arrow, function="ArrayReader.from_arrow", entry="reader"
)
adapter.exports("arrow")
adapter.exports("arrow-stream", stream, function="__arrow_c_stream__")
adapter.exports("ndarray", lambda array: array.to_numpy(), function="to_numpy")
