"""Loads the engine and the target, and hands the process to the engine."""

from __future__ import annotations

import ctypes
import gc
import sys

from lifetime_check import _targets
from lifetime_check._adapter import Adapter
from lifetime_check._bridge import Bridge
from lifetime_check._caches import find_bounded_caches
from lifetime_check._errors import explain_import
from lifetime_check._pairs import pair_adapter


def _load_pair(arguments: list[str]) -> Adapter:
    """Each side has its name, or an empty one, before the arguments of a single target."""
    sides = []
    for name, *target in (arguments[:5], arguments[5:]):
        sides.append(_targets.load(*target))
        sides[-1].name = name or sides[-1].name
    return pair_adapter(*sides)


def serve(engine_file: str, arguments: list[str]) -> None:
    """Returns only where a lifecycle has to see the interpreter shut down."""
    engine = ctypes.PyDLL(engine_file)
    engine.lifetime_check_prepare()
    is_pair = arguments[0] == "pair"
    _, subject, _, make = arguments[2:6] if is_pair else arguments
    # Some libraries parse the command line as they load.
    del sys.argv[1:]
    try:
        adapter = _load_pair(arguments[1:]) if is_pair else _targets.load(*arguments)
        bridge = Bridge(adapter, bool(make))
    except BaseException as error:
        engine.lifetime_check_fail(explain_import(error, subject).encode(errors="backslashreplace"))
        raise
    find_bounded_caches()
    gc.freeze()
    engine.lifetime_check_serve_python(ctypes.py_object(bridge))
