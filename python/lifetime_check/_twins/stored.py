"""An item that a new container holds alone empties that container when it is used."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator

from lifetime_check._twins.call import Call, Variant, attempt
from lifetime_check._twins.places import Place
from lifetime_check._twins.scripts import Script, subclass_like
from lifetime_check._twins.stand_ins import ATOMS, Hooks, stand_in

# Of two containers that were made alike.
_USES = {
    "==": "first == second",
    "repr": "repr(first)",
    "hash": "hash(first)",
    "in": "next(iter(second)) in first",
}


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


def _write(
    call: Call, place: Place, use: str, method: str, script: Script
) -> tuple[list[str], str]:
    result = "NotImplemented" if method in ("__eq__", "__ne__") else f"super().{method}(*given)"
    lines, special = subclass_like(
        place.value,
        f"def {method}(self, *given):",
        "    while pair: pair.pop().clear()",
        f"    return {result}",
    )
    making = [*script.arguments_of(place.filled_with(special)), f"return {call.written(script)}"]
    setup = ["pair = []", *lines, "def make():", *(f"    {line}" for line in making)]
    return setup, f"pair += make(), make()\nfirst, second = pair\n{_USES[use]}"


def _play(call: Call, place: Place, use: str) -> None:
    hooks = _Emptying()
    call.describe_at(place, f"{place.label} is of a subclass")
    pair = [call.make_new(place.filled_with(stand_in(place.value, hooks))) for _ in range(2)]

    def empty(method: str) -> None:
        when = f"in `{use}`, {method} of the stored {place.label} empties the container"
        call.describe_at(place, when)
        call.offer_script(functools.partial(_write, call, place, use, method))
        for container in pair:
            attempt(container.clear)

    if all(container is not None for container in pair):
        hooks.empty = empty
        attempt(eval, _USES[use], {"first": pair[0], "second": pair[1]})
        hooks.empty = None


def variants(call: Call) -> Iterator[Variant]:
    for place in call.places if hasattr(call.kind, "clear") else ():
        if type(place.value) in ATOMS:
            yield from call.one_by_one(list(_USES), functools.partial(_play, call, place))
