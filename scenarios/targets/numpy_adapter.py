from typing import Any

import numpy

from lifetime_check import DLPACK_OBJECTS, Adapter, buffer_dtype


def frombuffer(source: Any) -> Any:
    return numpy.frombuffer(source, buffer_dtype(source))


def ndarray(source: Any) -> Any:
    with memoryview(source) as view:
        shape, strides = view.shape or (), view.strides or None
    return numpy.ndarray(shape, buffer_dtype(source), buffer=source, strides=strides)


adapter = Adapter(
    "numpy",
    numpy.__version__,
    make=lambda shape, dtype: numpy.ones(shape, "V1" if dtype == "opaque8" else dtype),
    view=lambda array: array[...],
    address=lambda array: int(array.__array_interface__["data"][0]),
)

# NumPy 1.22 has it under a private name, and older releases not at all.
from_dlpack = getattr(numpy, "from_dlpack", None) or getattr(numpy, "_from_dlpack", None)
if from_dlpack:
    adapter.imports(DLPACK_OBJECTS, from_dlpack, function="from_dlpack")
    adapter.exports(DLPACK_OBJECTS)

adapter.imports("buffer", numpy.asarray, entry="asarray")
adapter.imports("buffer", frombuffer, entry="frombuffer")
adapter.imports("buffer", ndarray, entry="ndarray")
adapter.exports("buffer")
adapter.imports("ndarray", numpy.asarray)
adapter.exports("ndarray")
adapter.array_interface()

adapter.mutation(
    "shape", lambda array: setattr(array, "shape", (1, *array.shape)), written="`array.shape = ...`"
)
adapter.mutation(
    "resize",
    lambda array: array.resize(1 << 18, refcheck=False),
    hazard=True,
    written="ndarray.resize",
)
adapter.operation("array_interface", lambda array: array.__array_interface__)
adapter.operation("array_struct", lambda array: array.__array_struct__)
