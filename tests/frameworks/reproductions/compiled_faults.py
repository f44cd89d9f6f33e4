"""Calls the reproductions that are in C++, as they were built for this environment."""

import ctypes
import sys
from pathlib import Path

BUILT = Path(__file__).resolve().parents[3] / "build/compiled" / Path(sys.prefix).name


def call(library, name):
    function = ctypes.CDLL(str(BUILT / f"{library}.so"))[name]
    function.restype = ctypes.c_bool
    return function()
