"""For libraries whose buffer imports have to be told the dtype."""

from __future__ import annotations

from typing import Any

_KINDS = {"bhilq": "int", "BHILQ": "uint", "efd": "float", "Z": "complex"}


def buffer_dtype(source: Any) -> str:
    """The name of a buffer's dtype, such as "float32"."""
    with memoryview(source) as view:
        letter, bits = view.format.lstrip("@=<")[0], 8 * view.itemsize
    if letter == "?":
        return "bool"
    for letters, kind in _KINDS.items():
        if letter in letters:
            return f"{kind}{bits}"
    raise TypeError(f"no dtype has the buffer format {letter!r}")
