"""The real NumPy behind an import whose faults the environment chooses, as releases would."""

import ctypes
import os

import numpy

from lifetime_check import Adapter

KEEPS = os.environ.get("KEEPS", "").split()
REFUSES = os.environ.get("REFUSES", "").split()
LOSES = int(os.environ.get("LOSES", 0))
WORDS = os.environ.get("WORDS", "not supported")
malloc = ctypes.CDLL(None).malloc
kept = []


def take(source):
    array = numpy.from_dlpack(source)
    if array.dtype.name in REFUSES:
        raise TypeError(WORDS)
    if array.dtype.name in KEEPS:
        kept.append(array)
    if LOSES and array.dtype.name == "float32" and array.shape == (4,):
        malloc(LOSES)
    if array.dtype.name == os.environ.get("ABORTS"):
        os.write(2, os.fsencode(WORDS))
        os.abort()
    return array


adapter = Adapter(
    "changing",
    os.environ.get("VERSION", "1.0"),
    view=None if "view" in REFUSES else lambda array: array[...],
)
adapter.imports("dlpack-object-legacy", take, function=os.environ.get("FUNCTION"))
if "export" not in REFUSES:
    adapter.exports("dlpack-object-legacy")
