"""The ways in which a twin makes a native call differently. harness/twins/recipes.cpp runs them."""

from __future__ import annotations

import gc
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
    mortal,
    outliving,
    raising,
    special_methods,
    values,
)
from lifetime_check._twins.call import Call, Native, Variant
from lifetime_check._twins.callers import Caller

Recipe = Callable[[Call], Iterable[Variant]]

_FOR_EACH_CALL: tuple[Recipe, ...] = (raising.variants, instances.variants)
_FOR_SOME_CALLS: tuple[Recipe, ...] = (
    mortal.variants,
    values.variants,
    callbacks.variants,
    special_methods.variants,
    finalizers.variants,
    constructors.variants,
    cycles.variants,
    outliving.variants,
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


def prepare(native: Native, facts: tuple[Any, ...]) -> tuple[bool, bool, int, int]:
    """The fields of a `Preparation`."""
    name, bound, arguments, keywords, new_instances, varies_arguments = facts
    _quieten()
    caller = Caller(sys._getframe().f_back, name.decode(errors="replace"))
    if caller.is_harness:
        return False, False, 0, 0
    call = Call(native, caller, bound, arguments, keywords, new_instances)
    recipes = _FOR_EACH_CALL + _FOR_SOME_CALLS * varies_arguments
    variants = call.variants = [variant for recipe in recipes for variant in recipe(call)]
    variants.sort(key=lambda variant: not variant.is_joinable)
    _calls.append(call)
    gc.freeze()
    return True, caller.is_private, len(variants), sum(one.is_joinable for one in variants)


def run(number: int, wanted_round: int) -> object:
    """Gives an exception class if the native call has to raise it."""
    call = _calls[0]
    variant = call.variants[number]
    if wanted_round != _ALL_ROUNDS:
        return variant.play(wanted_round)
    for each_round in range(_MOST_ROUNDS):
        call.has_more = False
        variant.play(each_round)
        if not call.has_more:
            break
    return None


def collect() -> None:
    gc.collect()
    overwrite_spare_dict_keys()
