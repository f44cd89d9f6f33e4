import functools
import math
import os
from typing import Any

import duckdb

from lifetime_check import Adapter

TYPES = {"bool": "BOOL", "int32": "INT", "int64": "BIGINT", "float32": "FLOAT", "float64": "DOUBLE"}


@functools.cache
def database(process: int) -> Any:
    return duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})


def make(shape: tuple[int, ...], dtype: str) -> Any:
    query = f"SELECT 1::{TYPES[dtype]} AS ones FROM range({math.prod(shape)})"
    return database(os.getpid()).sql(query)


def from_arrow(source: object) -> Any:
    return database(os.getpid()).from_arrow(source)


# A connection belongs to one thread.
adapter = Adapter("duckdb", duckdb.__version__, make=make, threads=False)
adapter.imports("arrow-stream", from_arrow)
adapter.exports("arrow-stream")
adapter.exports(
    "arrow-stream",
    lambda rows: rows.to_arrow_table().__arrow_c_stream__(),
    function="to_arrow_table",
    entry="table",
)
adapter.exports(
    "ndarray", lambda rows: next(iter(rows.fetchnumpy().values())), function="fetchnumpy"
)
