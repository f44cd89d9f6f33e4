"""Small ints and `()` are objects of their own, so that a lost reference loses memory."""

from __future__ import annotations

from lifetime_check._twins.call import Call, Variant
from lifetime_check._twins.places import Arguments, mapped


def variants(call: Call) -> list[Variant]:
    def play(_: int) -> None:
        call.native.set_provocation(b"small-ints")
        call.describe("small ints and () are not shared, like any larger value")
        positional = tuple(mapped(one, call.native.unshared) for one in call.given.positional)
        keywords = mapped(dict(call.given.keywords), call.native.unshared)
        call.native.unshare_results()
        call.make(Arguments(positional, keywords))

    return [Variant(play, is_joinable=False)]
