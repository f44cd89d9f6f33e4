import math
from typing import Any

import numpy
import polars

from lifetime_check import Adapter


def make(shape: tuple[int, ...], dtype: str) -> polars.Series:
    return polars.Series(numpy.zeros(math.prod(shape), dtype)) + 1


def as_series(held: Any) -> Any:
    return held.to_series() if isinstance(held, polars.DataFrame) else held


adapter = Adapter("polars", polars.__version__, make=make, view=lambda held: held.slice(0))
adapter.imports(("ndarray", "arrow", "arrow-stream"), polars.Series)
adapter.imports("ndarray", polars.from_numpy, entry="from_numpy")
adapter.imports("arrow-stream", polars.DataFrame, entry="frame")
adapter.exports("arrow-stream")
adapter.exports(
    "arrow", lambda held: as_series(held).to_arrow().__arrow_c_array__(), function="to_arrow"
)
adapter.exports("ndarray", lambda held: held.to_numpy(), function="to_numpy")
adapter.exports("ndarray", entry="array")
adapter.mutation("extend", lambda held: held.extend(held.clone()))
adapter.mutation("shrink_to_fit", lambda held: held.shrink_to_fit(in_place=True))
adapter.mutation("append", lambda held: as_series(held).append(as_series(held).clone()))
