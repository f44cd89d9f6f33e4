"""The places in a call's arguments at which an object can be replaced, and copies of them."""

from __future__ import annotations

import array
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

SEQUENCES = (list, tuple, set, frozenset)
_MOST_PLACES = 14
_DEEPEST = 3
LONGEST = 2000


class Arguments(NamedTuple):
    positional: tuple[Any, ...]
    keywords: dict[str, Any]

    def values(self) -> list[Any]:
        return [*self.positional, *self.keywords.values()]


def is_ndarray(value: object) -> bool:
    return type(value) is getattr(sys.modules.get("numpy"), "ndarray", None)


def _items_of(value: Any) -> list[Any]:
    """Those of a dict are its keys and values in turn."""
    if type(value) not in (*SEQUENCES, dict) or len(value) > LONGEST:
        return []
    return [part for pair in value.items() for part in pair] if type(value) is dict else list(value)


def _like(container: Any, items: list[Any]) -> Any:
    return dict(zip(items[::2], items[1::2])) if type(container) is dict else type(container)(items)


def fresh(value: Any, depth: int = 2 * _DEEPEST) -> Any:
    """An equal object that nothing else holds, where its type is known to allow that."""
    kind = type(value)
    if kind is str:
        return (value + "-")[:-1]
    if kind is bytes:
        return (value + b"-")[:-1]
    if kind in (int, float, complex):
        return -(-value)  # noqa: B002, RUF100
    if kind in (bytearray, array.array):
        return value[:]
    if is_ndarray(value) and value.flags.forc and value.flags.writeable:
        return value.copy("A")
    if kind in (*SEQUENCES, dict) and depth > 0 and len(value) <= LONGEST:
        return _like(value, [fresh(item, depth - 1) for item in _items_of(value)])
    return value


def mapped(value: Any, change: Callable[[Any], object], depth: int = _DEEPEST) -> Any:
    """A copy of the containers, with each other object changed."""
    if depth > 0 and (items := _items_of(value)):
        return _like(value, [mapped(item, change, depth - 1) for item in items])
    return change(value)


def _replaced(container: Any, path: tuple[int, ...], other: object) -> Any:
    if not path:
        return other
    items = [fresh(item) for item in _items_of(container)]
    items[path[0]] = _replaced(_items_of(container)[path[0]], path[1:], other)
    return _like(container, items)


class Place(NamedTuple):
    label: str
    value: Any
    # The argument that is the value, or has it.
    argument: Any
    given: Arguments
    path: tuple[int, ...]

    @property
    def is_nested(self) -> bool:
        return len(self.path) > 1

    def filled_with(self, other: object) -> Arguments:
        """All else is a fresh copy. A key that cannot be hashed leaves the place as it is."""
        try:
            values = _replaced(self.given.values(), self.path, other)
        except TypeError:
            values = self.given.values()
        count = len(self.given.positional)
        return Arguments(tuple(values[:count]), dict(zip(self.given.keywords, values[count:])))


def _inside(place: Place) -> Iterator[Place]:
    """The first and the last item, and the first of each other type."""
    items = _items_of(place.value)
    step = 2 if type(place.value) is dict else 1
    kinds = set()
    for index, item in enumerate(items):
        is_first, is_last = index < step, index >= len(items) - step
        if is_first or is_last or (index % step, type(item)) not in kinds:
            noun = ("key", "value")[index % 2] if step == 2 else "item"
            which = f"{noun} {index // step + 1}"
            yield place._replace(
                label=f"{which} of {place.label}", value=item, path=(*place.path, index)
            )
        kinds.add((index % step, type(item)))


def places_in(given: Arguments) -> list[Place]:
    """The outer ones first."""
    labels = [f"argument {number + 1}" for number in range(len(given.positional))]
    labels += [f"argument `{name}`" for name in given.keywords]
    places = [
        Place(label, value, value, given, (index,))
        for index, (label, value) in enumerate(zip(labels, given.values()))
    ]
    for place in places:
        if len(place.path) <= _DEEPEST and len(places) < _MOST_PLACES:
            places += _inside(place)
    return places[:_MOST_PLACES]
