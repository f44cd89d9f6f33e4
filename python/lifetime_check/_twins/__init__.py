"""The ways in which a twin makes a native call differently. harness/twins/recipes.cpp runs them."""

from __future__ import annotations

import gc
import os
import sys
import warnings
from collections.abc import Callable, Iterable
from typing import Any

from lifetime_check._snapshot.meters import overwrite_spare_dict_keys
from lifetime_check._twins import (
    callbacks,
    constructors,
    cycles,
    finalizers,
    instances,
    iterators,
    mortal,
    outliving,
    protocols,
    raising,
    small_ints,
    special_methods,
    stored,
    values,
)
from lifetime_check._twins.call import Call, Native, Phase, Variant, attempt
from lifetime_check._twins.callers import Caller
from lifetime_check._twins.stand_ins import class_for

Recipe = Callable[[Call], Iterable[Variant]]

# A finding tells of the first that shows it, so the plainest come first.
_FOR_SOME_CALLS: tuple[Recipe, ...] = (
    mortal.variants,
    values.variants,
    protocols.variants,
    callbacks.variants,
    outliving.variants,
    iterators.variants,
    constructors.variants,
    special_methods.variants,
    stored.variants,
    finalizers.variants,
    cycles.variants,
)
_ALL_ROUNDS = -1
_MOST_ROUNDS = 48

# What a twin must not drop.
KEPT: list[object] = []
_calls: list[Call] = []


def _ignore(*_: object) -> None:
    pass


def _quieten() -> None:
    """Nothing of the program's runs unasked, or keeps what a twin makes."""
    gc.disable()
    KEPT.extend([*gc.callbacks, sys.gettrace(), sys.getprofile(), sys.stdout, sys.stderr])
    gc.callbacks.clear()
    sys.settrace(None)
    sys.setprofile(None)
    sys.stdout = sys.stderr = None
    sys.unraisablehook = sys.excepthook = _ignore
    warnings.simplefilter("ignore")
    # Nobody would see a panic's backtrace, and it takes longer than a hundred twins.
    os.putenv("RUST_BACKTRACE", "0")


def prepare(native: Native, facts: tuple[Any, ...]) -> tuple[bool, bool, bytes]:
    """The fields of a `Preparation`."""
    name, module, bound, arguments, keywords, new_instances, varies_arguments = facts
    _quieten()
    caller = Caller(sys._getframe().f_back, name.decode(errors="replace"), module.decode())
    if caller.is_harness:
        return False, False, b""
    call = Call(native, caller, bound, arguments, keywords, new_instances)
    varied = _FOR_SOME_CALLS * varies_arguments
    recipes = (raising.variants, *varied, instances.variants, small_ints.variants)
    call.variants = [variant for recipe in recipes for variant in recipe(call)]
    _calls.append(call)
    # For the twins that change nothing. Showing a receiver could change that, or crash.
    if call.receiver is None:
        call.write_down(call.given)
    # In a twin, each object costs a page.
    for kind in (object, *(type(place.value) for place in call.places)) * varies_arguments:
        attempt(class_for, kind)
    gc.freeze()
    return True, caller.is_private, bytes(variant.is_joinable for variant in call.variants)


def run(number: int, wanted_round: int) -> object:
    """Gives an exception class if the native call has to raise it."""
    call = _calls[0]
    variant = call.variants[number]
    if wanted_round != _ALL_ROUNDS:
        return variant.play(wanted_round)
    call.is_screening = True
    for each_round in range(_MOST_ROUNDS):
        call.has_more = False
        variant.play(each_round)
        if not call.has_more:
            break
    return None


def other_function(number: int) -> object:
    """Of the module whose function is called."""
    call = _calls[0]
    members = vars(sys.modules[call.caller.extension]).items()
    others = [
        member
        for name, member in members
        if callable(member) and not isinstance(member, type) and name != call.method
    ]
    return others[number] if number < len(others) else None


def collect() -> None:
    gc.collect()
    if _calls:
        _calls[0].native.enter_phase(Phase.PREPARING)
    overwrite_spare_dict_keys()
