"""The receiver and the arguments are emptied between two steps of the iterator that is returned."""

from __future__ import annotations

from lifetime_check._twins.call import Call, Variant, attempt
from lifetime_check._twins.reading import read
from lifetime_check._twins.special_methods import (
    can_be_emptied,
    clear_receiver,
    emptying_lines,
    what_is_emptied,
)
from lifetime_check._twins.stand_ins import empty


def variants(call: Call) -> list[Variant]:
    def play(_: int) -> None:
        given = call.fresh_arguments()
        result = call.make_new(given)
        if not (hasattr(type(result), "__next__") and call.is_native(result)):
            call.native.end()
        call.describe(f"{what_is_emptied(call)} are emptied between two steps of the result")
        lines = ("next(result, None)", *emptying_lines(call), "[repr(item) for item in result]")
        call.write_down(call.given, after=lines)
        attempt(next, result)
        empty(given.values())
        clear_receiver(call)
        read(call, result)

    return [Variant(play, is_joinable=False)] * can_be_emptied(call)
