import math

import numpy
import pandas

from lifetime_check import Adapter

adapter = Adapter(
    "pandas",
    pandas.__version__,
    make=lambda shape, dtype: pandas.Series(numpy.ones(math.prod(shape), dtype)),
    view=lambda held: held[:],
    # Its objects are documented not to bear threads.
    threads=False,
)
adapter.imports("ndarray", lambda array: pandas.Series(array, copy=False), function="Series")
adapter.imports(
    "ndarray",
    lambda array: pandas.DataFrame(array, copy=False),
    function="DataFrame",
    entry="frame",
)
if hasattr(pandas.Series, "from_arrow"):
    adapter.imports("arrow", pandas.Series.from_arrow, function="Series.from_arrow")
    adapter.imports("arrow-stream", pandas.DataFrame.from_arrow, function="DataFrame.from_arrow")
adapter.exports("ndarray", lambda held: held.to_numpy(), function="to_numpy")
adapter.exports("ndarray", entry="array")
adapter.exports("arrow-stream")
adapter.mutation("drop", lambda held: held.drop(held.index[:1], inplace=True))
adapter.mutation("sort_index", lambda held: held.sort_index(ascending=False, inplace=True))
