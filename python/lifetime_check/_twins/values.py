"""An argument, or an item in one, has another type, size or content."""

from __future__ import annotations

import functools
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

from lifetime_check._checks.dense import NumpyExample, TorchExample
from lifetime_check._checks.example import CannotLend
from lifetime_check._twins.call import Call, Variant, attempt
from lifetime_check._twins.places import LONGEST, SEQUENCES, Place, fresh, is_ndarray

# What completes "argument 1 is ...", and what makes the value.
Change = tuple[str, Callable[[], object]]

_LONG = 70_000
_NUMBERS = (
    ("0", "-1", "2**31", "2**63 - 1", "-2**63", "10**30"),
    (0, -1, 2**31, 2**63 - 1, -(2**63), 10**30),
)
_LARGEST_ARRAY = 1 << 22
_RAW_POINTERS = ("ctypes", "_ctypes", "_cffi_backend")


def _constant(value: object) -> Change:
    return ascii(value), functools.partial(fresh, value)


def other_types(value: object) -> Iterator[Change]:
    yield "an object()", object
    for other in (None, "text", b"bytes", 2000, 0.5, [None]):
        if type(other) is not type(value):
            yield _constant(other)


def _other_texts(value: Any) -> Iterator[Change]:
    def spelt(text: str) -> Any:
        return text if type(value) is str else text.encode("latin-1")

    def spliced(start: int, end: int, middle: str = "", times: int = 1) -> Callable[[], object]:
        return lambda: value[:start] + spelt(middle * times) + value[end:]

    half = len(value) // 2
    inserts = {"a non-ASCII letter": "\xe9", "a NUL": "\0"}
    if type(value) is str:
        inserts |= {"an emoji": "\U0001f600", "a surrogate": "\ud800"}
    for name, letter in inserts.items():
        yield f"given {name}", spliced(half, half, letter)
    for length in sorted({0, 1, half // 2, half, half + half // 2, len(value) - 1}):
        if 0 <= length < len(value):
            yield f"cut to a length of {length}", spliced(length, len(value))
    yield f"{_LONG:,} longer", spliced(half, half, "a", _LONG)
    if number := re.search(spelt(r"\d+"), value[:_LONG]):
        start, end = number.span()
        yield "given the number 10**30 - 1", spliced(start, end, "9", 30)
        yield "given the number 1 - 10**30", spliced(start, end, "-" + "9" * 30)
        yield "given the number 1e999", spliced(start, end, "1e999")
        yield "given the number 10**5000 - 1", spliced(start, end, "9", 5000)


def _other_arrays(value: Any) -> Iterator[Change]:
    try:
        example = NumpyExample(value) if is_ndarray(value) else TorchExample(value)
    except CannotLend:
        return

    def made(change: str) -> object:
        contents, wrap = example.variant(change)
        return wrap(bytearray(contents or b""))

    for change in example.changes() if example.form_for("").size() <= _LARGEST_ARRAY else ():
        yield f"an array with the change `{change}`", functools.partial(made, change)


def other_contents(value: Any) -> Iterator[Change]:
    kind = type(value)
    if kind in (str, bytes, bytearray):
        yield from _other_texts(value)
    elif kind is int:
        yield from ((name, functools.partial(fresh, number)) for name, number in zip(*_NUMBERS))
    elif kind is float:
        yield from (_constant(float(name)) for name in ("nan", "inf", "-1", "1e300"))
    elif kind in (*SEQUENCES, dict) and 0 < len(value) <= LONGEST:
        yield "empty", kind
        if kind in (list, tuple):
            yield "one item shorter", lambda: fresh(value[:-1])
            yield "one item longer", lambda: fresh(value + value[-1:])
            yield "100 items longer", lambda: fresh(value + value[-1:] * 100)
    elif is_ndarray(value) or kind is getattr(sys.modules.get("torch"), "Tensor", None):
        yield from _other_arrays(value)


def _is_raw_memory(call: Call, value: object) -> bool:
    if type(value) is int:
        return value < 2**63 and bool(call.native.is_mapped(value))
    return any(base.__module__ in _RAW_POINTERS for base in type(value).__mro__)


def has_no_raw_memory(call: Call) -> bool:
    """An address, and the size and format that go with it, are the caller's promise."""
    return not any(_is_raw_memory(call, place.value) for place in call.places)


def variants(call: Call) -> Iterator[Variant]:
    def play(place: Place, change: Change) -> None:
        words, make = change
        other = attempt(make)
        call.describe_at(place, f"{place.label} is {words}", type(other) is type(place.value))
        given = place.filled_with(other)
        call.write_down(given)
        call.make(given)

    if has_no_raw_memory(call):
        for place in call.places:
            changes = [*other_types(place.value), *other_contents(place.value)]
            yield from call.one_by_one(changes, functools.partial(play, place))
