"""The call stores an argument whose finalizer runs the collector and uses the receiver."""

from __future__ import annotations

import functools
import gc

from lifetime_check._twins.call import Call, Variant
from lifetime_check._twins.places import Place
from lifetime_check._twins.reading import read
from lifetime_check._twins.scripts import Script, subclass_like
from lifetime_check._twins.special_methods import clear_receiver
from lifetime_check._twins.stand_ins import Hooks, stand_in

_LETTING_GO = ("arguments = keywords = None", "result = receiver = None")


class _Collecting(Hooks):
    def at_end(self) -> None:
        gc.collect()


class _Reentering(Hooks):
    def __init__(self, call: Call) -> None:
        self._call = call

    def at_end(self) -> None:
        call = self._call
        read(call, call.receiver)
        call.make(call.fresh_arguments())
        clear_receiver(call)


def _write_reentering(call: Call, place: Place, script: Script) -> tuple[list[str], str]:
    # If it is dropped twice, only one who still has it will notice.
    finalizer = "def __del__(self): survivors.append(self), use_again()"
    lines, special = subclass_like(place.value, finalizer)
    again = [
        "[getattr(receiver, name, None) for name in dir(receiver)], repr(receiver)",
        *script.arguments_of(call.given),
        call.written(script),
        "getattr(receiver, 'clear', int)()",
    ]
    setup = [*call.receiver_in(script), "def use_again():", *(f"    {line}" for line in again)]
    setup += ["survivors = []", *lines, *script.arguments_of(place.filled_with(special))]
    action = [call.written(script), _LETTING_GO[0], "use_again()", "repr(survivors)"]
    return setup, "\n".join(action)


def variants(call: Call) -> list[Variant]:
    def collect(place: Place) -> None:
        """An instance has to be untracked before its members go."""
        call.describe_at(place, f"the finalizer of {place.label} runs the collector")
        lines, special = subclass_like(place.value, "def __del__(self): gc.collect()")
        call.write_down(place.filled_with(special), ["import gc", *lines], _LETTING_GO)
        call.make_new(place.filled_with(stand_in(place.value, _Collecting())))

    def reenter(place: Place) -> None:
        call.describe_at(place, f"the finalizer of {place.label} uses the receiver again")
        call.offer_script(functools.partial(_write_reentering, call, place))
        # The first may be replaced by the same call, and the second is by emptying.
        for release in (lambda: call.make(call.fresh_arguments()), lambda: clear_receiver(call)):
            call.make(place.filled_with(stand_in(place.value, _Reentering(call))))
            release()
        read(call, call.receiver)

    places = [place for place in call.places if not call.is_native(place.value)]
    has_receiver = call.receiver is not None
    return call.one_by_one(places, collect) + call.one_by_one(places * has_receiver, reenter)
