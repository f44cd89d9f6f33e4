"""Python's own buffers as examples."""

from __future__ import annotations

import array
import functools
import math
from typing import Any, cast

from lifetime_check._checks.example import CannotLend, Variant, check_size, other_shapes


def _resized(contents: bytes, size: int) -> bytes:
    return (contents * (size // len(contents) + 1))[:size] if contents else bytes(size)


class OwningExample:
    """bytes, bytearray or array.array. Each call gets a copy, whose freeing the heap meter sees."""

    def __init__(self, example: Any) -> None:
        with memoryview(example) as view:
            check_size(view.nbytes)
            self._contents, self._item_size = view.tobytes(), view.itemsize
            shapes = other_shapes((len(view),), view.itemsize)
        self._lengths = {change: shape[0] for change, shape in shapes.items() if len(shape) == 1}
        is_array = isinstance(example, array.array)
        self._make: Any = (
            functools.partial(array.array, example.typecode) if is_array else type(example)
        )

    def changes(self) -> list[str]:
        return list(self._lengths)

    def variant(self, change: str) -> Variant:
        length = self._lengths.get(change, len(self._contents) // self._item_size)
        # Of bytes, bytes() would give the very same object.
        contents = bytearray(_resized(self._contents, length * self._item_size))
        return Variant(None, lambda _: self._make(contents))


class ViewExample:
    def __init__(self, view: memoryview) -> None:
        check_size(view.nbytes)
        self._view, self._shape = view, tuple(view.shape or ())
        self._shapes = other_shapes(self._shape, view.itemsize)
        try:
            memoryview(bytes(view.itemsize)).cast(cast(Any, view.format))
        except (TypeError, ValueError):
            raise CannotLend(
                f"a memoryview cannot be cast to {view.format!r}; give a NumPy array, and take its "
                "memoryview in the check"
            ) from None

    def changes(self) -> list[str]:
        has_gaps = ["not-contiguous"] * (math.prod(self._shape) > 1)
        other_dtype = ["other-dtype"] * bool(self._shape)
        return [*self._shapes, *has_gaps, *other_dtype] + ["read-only"] * (not self._view.readonly)

    def variant(self, change: str) -> Variant:
        shape = self._shapes.get(change, self._shape)
        format: Any = self._view.format
        item_size = self._view.itemsize
        if change == "other-dtype":
            format, item_size = ("f", 4) if format == "d" else ("d", 8)
        contents = _resized(self._view.tobytes(), math.prod(shape) * item_size)
        rows = None
        if not contents:
            # A cast refuses an extent of zero.
            shape, rows = tuple(max(extent, 1) for extent in shape), slice(0)
            contents = bytes(math.prod(shape) * item_size)
        elif change == "not-contiguous":
            row = len(contents) // shape[0]
            contents = b"".join(contents[at : at + row] * 2 for at in range(0, len(contents), row))
            shape, rows = (shape[0] * 2, *shape[1:]), slice(None, None, 2)
        is_read_only = self._view.readonly or change == "read-only"

        def wrap(memory: Any) -> memoryview:
            view: memoryview = memoryview(memory).cast("B").cast(format, shape)
            view = view[rows] if rows else view
            return view.toreadonly() if is_read_only else view

        return Variant(contents, wrap)


class CtypesExample:
    def __init__(self, example: Any) -> None:
        self._variant = Variant(bytes(example), type(example).from_buffer)

    def changes(self) -> list[str]:
        return []

    def variant(self, change: str) -> Variant:
        return self._variant
