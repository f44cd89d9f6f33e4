import math
from typing import Any

import PIL
from PIL import Image

from lifetime_check import Adapter, buffer_dtype

MODES = {"uint8": "L", "uint16": "I;16", "int32": "I", "float32": "F"}


def frombuffer(source: Any) -> Image.Image:
    mode = MODES[buffer_dtype(source)]
    with memoryview(source) as view:
        width = view.nbytes // view.itemsize
    return Image.frombuffer(mode, (width, 1), source, "raw", mode, 0, 1)


def fromarrow(source: Any) -> Image.Image:
    """It has to be told what it gets, and most of what is lent is four floats."""
    return Image.fromarrow(source, "F", (4, 1))


adapter = Adapter(
    "pillow",
    PIL.__version__,
    make=lambda shape, dtype: Image.new(MODES[dtype], (math.prod(shape), 1), 1),
)
adapter.imports("buffer", frombuffer)
adapter.imports("ndarray", Image.fromarray)
if hasattr(Image, "fromarrow"):
    adapter.imports("arrow", fromarrow)
    adapter.exports("arrow")
adapter.array_interface()
adapter.mutation("close", Image.Image.close)
adapter.mutation("thumbnail", lambda image: image.thumbnail((1, 1)))
adapter.mutation("putalpha", lambda image: image.putalpha(255))
