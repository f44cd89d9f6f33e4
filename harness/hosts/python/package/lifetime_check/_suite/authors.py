"""Tells the user's code from pytest's, so that each block is put down to the one that made it."""

from __future__ import annotations

import functools
import gc
import re
import sys
import sysconfig
from collections.abc import Callable
from types import FrameType
from typing import Any

RUNNER = ("_pytest", "pluggy", "lifetime_check", "pytest_lifetime_check")
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
# The methods of a dataclass are compiled from a string.
_FROZEN_OR_GENERATED = re.compile(r"[(<](frozen |string[:>])")


@functools.cache
def is_runners(place: str) -> bool:
    """A place is the name of a file, or a frame of a stack."""
    return any(f"/{package}/" in place for package in RUNNER)


@functools.cache
def is_users(place: str) -> bool:
    is_standard = _STANDARD_LIBRARY in place and "-packages/" not in place
    return not (is_standard or _FROZEN_OR_GENERATED.search(place) or is_runners(place))


def _on_call(frame: FrameType, _event: str, _value: object) -> Any:
    if not is_users(frame.f_code.co_filename):
        return None
    caller = frame.f_back
    while caller and not is_runners(caller.f_code.co_filename):
        if is_users(caller.f_code.co_filename):
            return None
        caller = caller.f_back
    frame.f_trace_lines = False
    gc.collect()
    return _on_leaving


def _on_leaving(_frame: FrameType, event: str, _value: object) -> Any:
    if event == "return":
        gc.collect()
    return _on_leaving


def run_apart(work: Callable[[], object]) -> None:
    """Empties the interpreter's free lists wherever pytest calls the user's code, or it returns.

    Otherwise a list or a float that one side loses is often a block that the other has allocated.
    """
    sys.settrace(_on_call)
    try:
        work()
    finally:
        sys.settrace(None)
