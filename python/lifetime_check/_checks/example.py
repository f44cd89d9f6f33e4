"""What the kinds of examples have in common."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

LARGEST_EXAMPLE = 1 << 30
# Beyond this, a larger one would cost much and show little.
_LARGEST_TO_ENLARGE = 1 << 20

Shape = tuple[int, ...]


class CannotLend(Exception):
    """Completes "it cannot be lent, since ...", and names the mend."""


class Variant(NamedTuple):
    """An example with one change, or none."""

    # What to lend. Without it the argument is a new copy, since its type owns its memory.
    contents: bytes | None
    # Makes the argument of memory that holds the contents.
    wrap: Callable[[Any], object]


class Example(Protocol):
    def changes(self) -> list[str]:
        """The names of those that apply to it; model/variation.cpp has them all."""

    def variant(self, change: str) -> Variant: ...


def other_shapes(shape: Shape, item_size: int) -> dict[str, Shape]:
    """By change, where that makes a difference."""
    count = math.prod(shape)
    shapes = {
        "empty": (0, *shape[1:]),
        "one-element": (1,) * len(shape),
        "higher-rank": (1, *shape),
    }
    if shape:
        shapes["other-shape"] = (*shape[:-1], shape[-1] + 1)
        shapes["lower-rank"] = (count,) if len(shape) > 1 else ()
    if shape and count * item_size <= _LARGEST_TO_ENLARGE:
        shapes["larger"] = (shape[0] * 32, *shape[1:])
    return {change: other for change, other in shapes.items() if other != shape}


def check_size(size: int) -> None:
    if size > LARGEST_EXAMPLE:
        raise CannotLend("it spans more than 1 GiB; use a smaller one")
