"""A method of an argument raises, or empties the containers and the receiver of the call."""

from __future__ import annotations

import functools
from collections.abc import Iterator

from lifetime_check._twins.call import Call, ProvokedError, Variant, attempt
from lifetime_check._twins.places import Place
from lifetime_check._twins.reading import read
from lifetime_check._twins.scripts import subclass_like
from lifetime_check._twins.stand_ins import Hooks, empty, stand_in


def can_be_cleared(call: Call) -> bool:
    return hasattr(type(call.receiver), "clear")


def can_be_emptied(call: Call) -> bool:
    containers = (list, dict, set, bytearray)
    return can_be_cleared(call) or any(type(place.value) in containers for place in call.places)


def what_is_emptied(call: Call) -> str:
    return "the receiver and the arguments" if can_be_cleared(call) else "the arguments"


def emptying_lines(call: Call) -> list[str]:
    """For a script."""
    containers = "[*arguments" + ", receiver" * can_be_cleared(call) + "]"
    return [f"for container in {containers}:", "    getattr(container, 'clear', int)()"]


def clear_receiver(call: Call) -> None:
    attempt(lambda: call.receiver.clear())


class _Meddling(Hooks):
    def __init__(self, call: Call, place: Place, number: int, raises: bool) -> None:
        self._call, self._place, self._raises = call, place, raises
        self._is_due = call.at_site(number)
        self.containers: list[object] = []

    def before(self, method: str) -> None:
        if not self._is_due(method):
            return
        deed = "raises" if self._raises else f"empties {what_is_emptied(self._call)}"
        self._call.describe_at(self._place, f"{method} of {self._place.label} {deed}")
        self._write_down(method)
        if self._raises:
            raise ProvokedError
        empty(self.containers)
        clear_receiver(self._call)

    def _write_down(self, method: str) -> None:
        emptying = [*emptying_lines(self._call), f"return super().{method}(*given)"]
        deed = ["raise ValueError"] if self._raises else emptying
        lines, special = subclass_like(
            self._place.value, f"def {method}(self, *given):", *(f"    {line}" for line in deed)
        )
        self._call.write_down(self._place.filled_with(special), lines)


def _play(call: Call, place: Place, raises: bool, number: int) -> None:
    hooks = _Meddling(call, place, number, raises)
    call.describe_at(place, f"{place.label} is of a subclass, or acts like what it replaces")
    given = place.filled_with(stand_in(place.value, hooks))
    hooks.containers = given.values()
    read(call, call.make(given))
    hooks.containers = []


def variants(call: Call) -> Iterator[Variant]:
    is_emptied = can_be_emptied(call)
    for place in call.places:
        if call.is_native(place.value):
            continue
        yield Variant(functools.partial(_play, call, place, True))
        if is_emptied:
            yield Variant(functools.partial(_play, call, place, False), not can_be_cleared(call))
