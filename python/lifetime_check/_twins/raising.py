"""The Python code that the call runs raises, at each site in turn."""

from __future__ import annotations

import sys
from types import FrameType

from lifetime_check._twins.call import Call, ProvokedError, Variant
from lifetime_check._twins.scripts import Written


def variants(call: Call) -> list[Variant]:
    def play(number: int) -> None:
        is_due = call.at_site(number)

        def on_event(frame: FrameType, event: str, _: object) -> None:
            if event == "call" and is_due(""):
                call.describe(f"`{frame.f_code.co_name}`, which it calls, raises")
                for place in call.places:
                    if getattr(place.value, "__code__", None) is frame.f_code:
                        call.write_down(place.filled_with(Written("lambda *given, **named: 1 / 0")))
                raise ProvokedError

        sys.setprofile(on_event)
        call.make(call.given)
        sys.setprofile(None)

    return [Variant(play)]
