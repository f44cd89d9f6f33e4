import math
from typing import Any

import nanoarrow

from lifetime_check import DLPACK_OBJECTS, Adapter


def make(shape: tuple[int, ...], dtype: str) -> Any:
    kind = getattr(nanoarrow, "bool_" if dtype == "bool" else dtype)()
    return nanoarrow.c_array([1] * math.prod(shape), kind)


def values_of(held: Any) -> Any:
    view = nanoarrow.c_array(held).view()
    if view.offset or view.n_buffers != 2:
        raise TypeError("one buffer does not show this array")
    return view.buffer(1)


def from_dlpack(source: object) -> Any:
    return nanoarrow.c_array(nanoarrow.c_buffer(source))


adapter = Adapter("nanoarrow", nanoarrow.__version__, make=make, view=lambda array: array[:])
adapter.imports(("arrow", "buffer"), nanoarrow.c_array)
adapter.imports("arrow-stream", nanoarrow.Array)
adapter.imports("arrow-stream", nanoarrow.c_array_stream, entry="c_array_stream")
adapter.imports(DLPACK_OBJECTS, from_dlpack, function="c_buffer")
adapter.exports("arrow")
adapter.exports(
    "arrow-stream",
    lambda held: nanoarrow.c_array_stream(held).__arrow_c_stream__(),
    function="__arrow_c_stream__",
)
adapter.exports("buffer", values_of, function="CArrayView.buffer")
adapter.exports(
    DLPACK_OBJECTS,
    lambda held, **keywords: values_of(held).__dlpack__(**keywords),
    function="__dlpack__",
)
