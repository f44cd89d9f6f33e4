"""An item that a new container holds alone empties that container when it is used."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

from lifetime_check._twins.call import Call, Variant, attempt
from lifetime_check._twins.places import Place
from lifetime_check._twins.stand_ins import ATOMS, Hooks, stand_in

Use = tuple[str, Callable[[Any, Any], object]]

_USES: tuple[Use, ...] = (
    ("==", lambda first, second: first == second),
    ("repr", lambda first, _: repr(first)),
    ("hash", lambda first, _: hash(first)),
    ("in", lambda first, second: next(iter(second)) in first),
)


class _Emptying(Hooks):
    """It then declines a comparison, so that the interpreter uses both operands again."""

    def __init__(self) -> None:
        self.empty: Callable[[str], object] | None = None

    def after(self, method: str, result: object) -> object:
        if not self.empty:
            return result
        empty, self.empty = self.empty, None
        empty(method)
        return NotImplemented if method in ("__eq__", "__ne__") else result


def _play(call: Call, place: Place, use: Use) -> None:
    hooks = _Emptying()
    call.describe_at(place, f"{place.label} is of a subclass")
    pair = [call.make_new(place.filled_with(stand_in(place.value, hooks))) for _ in range(2)]

    def empty(method: str) -> None:
        when = f"in `{use[0]}`, {method} of the stored {place.label} empties the container"
        call.describe_at(place, when)
        for container in pair:
            attempt(container.clear)

    if all(container is not None for container in pair):
        hooks.empty = empty
        attempt(use[1], *pair)
        hooks.empty = None


def variants(call: Call) -> Iterator[Variant]:
    for place in call.places if hasattr(call.kind, "clear") else ():
        if type(place.value) in ATOMS:
            yield from call.one_by_one(_USES, functools.partial(_play, call, place))
