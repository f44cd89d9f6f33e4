"""What Python code can do to an instance of each native type."""

from __future__ import annotations

import functools
import types
from collections.abc import Iterator
from typing import Any

from lifetime_check._twins.call import Call, Phase, Variant, attempt, name_of, native_base_of
from lifetime_check._twins.cycles import check_member, cycle_through
from lifetime_check._twins.reading import attributes_of, read, uses_of
from lifetime_check._twins.scripts import Script
from lifetime_check._twins.stand_ins import Hooks


def _begin(call: Call, kind: type, when: str, function: str = "") -> None:
    is_public = not kind.__name__.startswith("_") or not call.caller.is_private
    call.native.set_provocation(b"python-code" if is_public else b"own-code")
    call.describe(when, function)
    call.native.enter_phase(Phase.CALLING)


def _use_of_new(kind: type, use: str, script: Script) -> tuple[list[str], str]:
    name = script.name_of(kind)
    return [f"instance = {name}.__new__({name})"], use


def _new_alone(call: Call, kind: Any, _: int) -> None:
    # A binding tool has one for all its classes.
    maker = getattr(kind.__new__, "__self__", object)
    function = f"{name_of(kind if maker is object else maker)}.__new__"
    when = f"a {kind.__name__} is made by __new__ alone"
    _begin(call, kind, when, function)
    for use in uses_of(kind):
        if (instance := attempt(kind.__new__, kind)) is None:
            break
        call.describe(f"{when}, and used in `{use}`", function)
        call.offer_script(functools.partial(_use_of_new, kind, use))
        attempt(eval, use, {"instance": instance})
        call.describe(when, function)
        call.offer_script(functools.partial(_use_of_new, kind, "del instance"))
        del instance
    # Calls in this order may well leave something open.
    call.native.end()


def _write_down(call: Call, instance: Any, action: str) -> None:
    call.offer_script(lambda script: ([f"instance = {script.expression_of(instance)}"], action))


def _set_state_again(call: Call, instance: Any, _: int) -> None:
    function = f"{name_of(native_base_of(type(instance)))}.__setstate__"
    _begin(call, type(instance), "__setstate__ is called on an instance that has a state", function)
    _write_down(call, instance, "instance.__setstate__(instance.__reduce_ex__(2)[2])")
    attempt(lambda: instance.__setstate__(instance.__reduce_ex__(2)[2]))
    read(call, instance)


def _initialise_again(call: Call, instance: Any, _: int) -> None:
    function = f"{name_of(native_base_of(type(instance)))}.__init__"
    _begin(call, type(instance), "__init__ is called again, without arguments", function)
    _write_down(call, instance, "try: instance.__init__()\nfinally: repr(instance)")
    attempt(instance.__init__)
    read(call, instance)


def _delete(call: Call, instance: Any, name: str) -> None:
    _begin(call, type(instance), f"the attribute `{name}` is deleted")
    _write_down(call, instance, f"del instance.{name}; repr(instance); instance.{name}")
    try:
        delattr(instance, name)
    except Exception:
        return
    read(call, instance)
    if instance is call.receiver:
        call.make(call.given)


def _assign(call: Call, instance: Any, name: str) -> None:
    """No native call sets a plain member."""
    _begin(call, type(instance), f"the attribute `{name}` is set")
    before, member = attempt(getattr, instance, name), Hooks()
    attempt(setattr, instance, name, member)
    if attempt(getattr, instance, name) is member:
        cycle = cycle_through("instance", f"instance.{name} = member")
        check_member(call, instance, member, name, lambda: _write_down(call, instance, cycle))
        attempt(setattr, instance, name, before)


def variants(call: Call) -> Iterator[Variant]:
    for instance in call.new_instances:
        kind = native_base_of(type(instance))
        names = attributes_of(kind)
        members = [
            one for one in names if type(getattr(kind, one, None)) is types.MemberDescriptorType
        ]
        yield Variant(functools.partial(_new_alone, call, kind), is_joinable=False)
        # What the reading loses would otherwise be blamed on a method that does nothing.
        for method, play in (("__setstate__", _set_state_again), ("__init__", _initialise_again)):
            if getattr(type(instance), method, None) is not getattr(object, method, None):
                yield Variant(functools.partial(play, call, instance), is_joinable=False)
        yield from call.one_by_one(names, functools.partial(_delete, call, instance))
        yield from call.one_by_one(members, functools.partial(_assign, call, instance))
