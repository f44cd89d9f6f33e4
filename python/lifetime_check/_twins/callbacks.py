"""A callback, an iterator or a method of an argument gives something else."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator

from lifetime_check._twins.call import Call, Variant, attempt
from lifetime_check._twins.places import SEQUENCES, Place, fresh
from lifetime_check._twins.reading import PLAIN, read
from lifetime_check._twins.scripts import Script, Written
from lifetime_check._twins.stand_ins import Hooks, stand_in
from lifetime_check._twins.values import Change, other_contents, other_types


class _OtherResults(Hooks):
    def __init__(self, change: Callable[[str, object], object]) -> None:
        self._change = change

    def after(self, method: str, result: object) -> object:
        gives_data = method in ("__call__", "__next__") or not method.startswith("__")
        return self._change(method, result) if gives_data else result


def _play(call: Call, place: Place, number: int) -> None:
    def change(method: str, result: object) -> object:
        changes: list[Change] = [("a copy that nothing else holds", lambda: fresh(result))]
        changes += [*other_types(result), *other_contents(result)]
        if number >= len(changes):
            return result
        call.ask_for_more()
        words, make = changes[number]
        call.describe_at(place, f"the result of {method} of {place.label} is {words}")
        other = make()
        if method == "__call__" and (written := attempt(Script().expression_of, other)):
            call.write_down(place.filled_with(Written(f"lambda *given, **named: {written}")))
        return other

    read(call, call.make(place.filled_with(stand_in(place.value, _OtherResults(change)))))


def variants(call: Call) -> Iterator[Variant]:
    for place in call.places:
        value = place.value
        if not (
            type(value) in (*PLAIN, *SEQUENCES, dict)
            or isinstance(value, type)
            or call.is_native(value)
        ):
            yield Variant(functools.partial(_play, call, place))
