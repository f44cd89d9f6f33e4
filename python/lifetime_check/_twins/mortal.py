"""The arguments are copies that nothing else holds, so that a stolen reference frees one."""

from __future__ import annotations

from lifetime_check._twins.call import Call, Variant, attempt
from lifetime_check._twins.places import LONGEST, SEQUENCES, Place, fresh
from lifetime_check._twins.reading import read
from lifetime_check._twins.scripts import Script, Written


def variants(call: Call) -> list[Variant]:
    def play(place: Place | None) -> None:
        if place is None:
            call.describe("the arguments are copies that nothing else holds")
            given = call.fresh_arguments()
            call.write_down(given)
        else:
            when = f"{place.label} is an iterator over copies that nothing else holds"
            call.describe_at(place, when, keeps_type=False)
            items = attempt(Script().expression_of, place.value)
            copies = f"map(pickle.loads, map(pickle.dumps, {items}))"
            call.write_down(place.filled_with(Written(copies)), ["import pickle"])
            given = place.filled_with(fresh(item) for item in place.value)
        read(call, call.make(given))

    sequences = [
        place
        for place in call.places
        if type(place.value) in SEQUENCES and 0 < len(place.value) <= LONGEST
    ]
    return call.one_by_one([None, *sequences] if call.places else [], play)
