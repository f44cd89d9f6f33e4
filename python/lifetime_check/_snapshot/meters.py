"""Loads the meters into this interpreter; harness/subjects/suite/suite_interface.cpp has them."""

from __future__ import annotations

import _ctypes
import ctypes
import importlib
import types
from collections.abc import Callable
from typing import Protocol, cast

# What `end_test` says of the next snapshot, beside 1 for one in good time.
NO_SNAPSHOT, SNAPSHOT_NOW = 0, 2


class Meters(Protocol):
    """Each raises RuntimeError where it cannot go on."""

    def start(
        self, journal: int, importer: types.ModuleType, on_import: Callable[[object], None], /
    ) -> None: ...
    def stop(self) -> None: ...
    def check_extension(self, file: bytes, name: bytes, module: object, /) -> int: ...
    def has_checked_code(self, kind: type, /) -> int: ...
    def check_type(self, kind: type, name: bytes, /) -> None: ...
    def check_members(self, members: dict[str, object], owner: bytes, /) -> None: ...
    def check_foreign_calls(self, kind: type, name: bytes, /) -> None: ...
    def note_other_extension(self) -> None: ...
    def note_checked_dependencies(self) -> None: ...
    def watch_for_end(self, judge: int, /) -> None: ...
    def prove(self) -> None: ...
    def start_twins(self, recipes: types.ModuleType, /) -> None: ...
    def wait_for_twins(self) -> None: ...
    def begin_test(self, name: bytes, /) -> int: ...
    def resume_test(self) -> None: ...
    def end_test(self, is_skipped: bool, /) -> int: ...
    def wants_last_snapshot(self) -> int: ...
    def take_snapshot(self, is_last: bool, follows_unchecked: bool, /) -> None: ...


def load_meters(library: str) -> Meters:
    module = types.ModuleType("lifetime_check_meters")
    ctypes.PyDLL(library).lifetime_check_add_functions(ctypes.py_object(module))
    return cast(Meters, module)


def start_twins(meters: Meters) -> None:
    meters.start_twins(importlib.import_module("lifetime_check._twins"))


def check_ctypes(meters: Meters) -> None:
    meters.check_foreign_calls(_ctypes.CFuncPtr, b"a call through ctypes")


def overwrite_spare_dict_keys() -> None:
    """The interpreter keeps those of dead dictionaries for reuse, with their stale pointers."""
    [{"": None} for _ in range(100)]


def encoded(words: str) -> bytes:
    return words.encode(errors="backslashreplace")
