"""What a native object keeps of an argument has to be shown to the collector."""

from __future__ import annotations

import gc
import sys
import types
import weakref
from collections.abc import Callable
from typing import Any

from lifetime_check._snapshot.meters import encoded
from lifetime_check._twins.call import (
    Call,
    Variant,
    attempt,
    has_collector_support,
    name_of,
    native_base_of,
)
from lifetime_check._twins.places import Place
from lifetime_check._twins.reading import attributes_of
from lifetime_check._twins.scripts import Written
from lifetime_check._twins.stand_ins import ATOMS, Hooks, stand_in

_MOST_VISITS = 100_000
_MEMBER = ("import gc, weakref", "member = type('Member', (), {'__call__': print})()")


def _closing(owner: str) -> list[str]:
    return [
        f"member.owner, watch = {owner}, weakref.ref(member)",
        f"member = {owner} = arguments = keywords = None",
        "gc.collect()",
        "if watch():",
        "    raise SystemExit('the cycle is not freed')",
    ]


def cycle_through(owner: str, storing: str) -> str:
    """A script's lines, of which `storing` gives `member` to the variable `owner`."""
    return "\n".join([*_MEMBER, storing, *_closing(owner)])


def _writer(call: Call, place: Place, owner: str) -> Callable[[], None]:
    return lambda: call.write_down(place.filled_with(Written("member")), _MEMBER, _closing(owner))


def _member_like(value: object) -> Any:
    """Even the interpreter's own types ignore a cycle through a subclass of str or int."""
    return stand_in(object() if type(value) in ATOMS else value, Hooks())


def _is_traversed(owner: object, member: object) -> bool:
    seen, pending = {id(owner)}, [owner]
    while pending and len(seen) < _MOST_VISITS:
        holder: Any = pending.pop()
        # What is behind a weak reference is not the owner's to show.
        weakly = [weakref.ref.__call__(holder)] if issubclass(type(holder), weakref.ref) else []
        for part in (*gc.get_referents(holder), *weakly):
            if part is member:
                return True
            if id(part) not in seen and not isinstance(
                part, (type, types.ModuleType, types.FunctionType)
            ):
                seen.add(id(part))
                pending.append(part)
    return bool(pending)


def _name_in(owner: object, member: object) -> str:
    names = (one for one in attributes_of(type(owner)) if attempt(getattr, owner, one) is member)
    return next((f"its member `{name}`" for name in names), "")


def _convict(call: Call, kind: type, member: str, write_down: Callable[[], None]) -> None:
    base = native_base_of(kind)
    call.describe(f"{member} refers back to the instance", name_of(base))
    write_down()
    sight = b"member-not-traversed" if has_collector_support(kind) else b"no-collector-support"
    call.native.convict_type(sight, base, encoded(member))


def check_member(
    call: Call, owner: object, member: object, words: str, write_down: Callable[[], None]
) -> None:
    """For an owner that the twin cannot drop."""
    if not _is_traversed(owner, member) and call.native.points_to(owner, member):
        gc.unfreeze()
        # Else it may only have borrowed it from a container.
        if not any(isinstance(one, (dict, list, tuple, set)) for one in gc.get_referrers(member)):
            _convict(call, type(owner), _name_in(owner, member) or words, write_down)


def _survivor(call: Call, place: Place, closes_cycle: bool) -> tuple[type, str] | None:
    """The type of the result and the name of its member, if the member outlives the result."""
    member = _member_like(place.value)
    watch = weakref.ref(member._stand_in_hooks)
    count = sys.getrefcount(member)
    result = call.make_new(place.filled_with(member))
    words = f"{place.label} of {'its constructor' if call.kind else call.caller.function}"
    if call.kind is None and call.is_native(call.receiver) and not closes_cycle:
        is_native_result = call.is_native(result)
        if not is_native_result and result is not member and sys.getrefcount(member) > count:
            check_member(call, call.receiver, member, words, _writer(call, place, "receiver"))
    if not call.is_native(result) or result is call.receiver:
        return None
    found = type(result), _name_in(result, member) or words
    if closes_cycle:
        member.owner = result
    del member, result
    gc.collect()
    return found if watch() else None


def variants(call: Call) -> list[Variant]:
    def play(place: Place) -> None:
        call.describe_at(place, f"{place.label} is of another class", keeps_type=False)
        if not _survivor(call, place, False) and (found := _survivor(call, place, True)):
            _convict(call, *found, _writer(call, place, "result"))

    return call.one_by_one([one for one in call.places if not call.is_native(one.value)], play)
