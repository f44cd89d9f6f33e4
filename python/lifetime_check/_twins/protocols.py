"""An argument is of a plain class that only follows a protocol, and gives new objects."""

from __future__ import annotations

import functools
from collections.abc import Iterator

from lifetime_check._twins.call import Call, Variant, attempt
from lifetime_check._twins.places import LONGEST, Place, fresh
from lifetime_check._twins.scripts import Script, Written
from lifetime_check._twins.values import has_no_raw_memory

# What completes "argument 1 is ...", and the class's methods as expressions of `value`.
Protocol = tuple[str, dict[str, str]]

_ITEM = {"__getitem__": "copy(value[given[0]])"}
_SEQUENCES: tuple[Protocol, ...] = (
    ("a sequence of another class", {"__len__": "len(value)", **_ITEM}),
    ("a sequence that is one item shorter", {"__len__": "len(value) - 1", **_ITEM}),
    ("a sequence that has fewer items than it says", {"__len__": "len(value) + 1", **_ITEM}),
)
# Small ints are immortal, from CPython 3.15 on up to 1024.
_NUMBERS: tuple[Protocol, ...] = tuple(
    (f"an object that has only {name}", {name: f"{kind}(value) + 2000"})
    for name, kind in (("__int__", "int"), ("__index__", "int"), ("__float__", "float"))
)


def _play(call: Call, place: Place, protocol: Protocol) -> None:
    words, methods = protocol
    body = [f"    def {name}(self, *given): return {result}" for name, result in methods.items()]
    lines = ["class Plain:", *body]
    names = {"value": place.value, "copy": fresh}
    exec("\n".join(lines), names)
    call.describe_at(place, f"{place.label} is {words}", keeps_type=False)
    if written := attempt(Script().expression_of, place.value):
        copying = ["import pickle", "copy = lambda item: pickle.loads(pickle.dumps(item))"]
        call.write_down(
            place.filled_with(Written("Plain()")), [*copying, f"value = {written}", *lines]
        )
    call.make(place.filled_with(names["Plain"]()))


def variants(call: Call) -> Iterator[Variant]:
    for place in call.places if has_no_raw_memory(call) else ():
        if type(place.value) in (int, float):
            yield from call.one_by_one(_NUMBERS, functools.partial(_play, call, place))
        elif type(place.value) in (list, tuple) and 0 < len(place.value) <= LONGEST:
            yield from call.one_by_one(_SEQUENCES, functools.partial(_play, call, place))
