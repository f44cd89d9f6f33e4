from typing import Any

import cv2
import numpy

from lifetime_check import DLPACK_OBJECTS, Adapter

cv2.setNumThreads(0)


def in_place(array: Any) -> Any:
    """With `dst`, a function returns the array that it was given, if that fits."""
    return cv2.copyTo(array, None, array)


adapter = Adapter(
    "opencv",
    cv2.__version__,
    make=lambda shape, dtype: cv2.copyTo(numpy.ones(shape, dtype), None),
    view=lambda array: array[...],
)
adapter.imports("ndarray", cv2.Mat)
adapter.imports("ndarray", in_place, function="copyTo", entry="dst")
adapter.imports("ndarray", lambda array: cv2.UMat(array).get(), function="UMat", entry="umat")
adapter.exports((*DLPACK_OBJECTS, "buffer", "ndarray"))
