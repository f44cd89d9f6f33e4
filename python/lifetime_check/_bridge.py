"""The Python half of the host: what the engine finds easier to ask of Python code."""

from __future__ import annotations

import gc
import importlib
import os
import platform
import sys
from collections.abc import Callable

from lifetime_check import _calls, _sources
from lifetime_check._adapter import Adapter
from lifetime_check._caches import BoundedCaches
from lifetime_check._errors import describe_exception
from lifetime_check._function_notes import function_notes
from lifetime_check._handover import with_reimport
from lifetime_check._source_files import source_files, with_file_names

_FREE_THREADED = "t" in sys.abiflags

# A look tries the exports in this order: first those that say the most.
_LOOK_ORDER = ("dlpack-object-versioned", "dlpack-object-legacy")

_EXPORT_KEYWORDS: dict[str, dict[str, object]] = {
    "copy": {"copy": True},
    "no-copy": {"copy": False},
    "same-device": {"dl_device": (1, 0)},
    "other-device": {"dl_device": (4, 0)},
    "bad-stream": {"stream": "no stream"},
    "old-version": {"max_version": (0, 8)},
    "future-version": {"max_version": (99, 0)},
}


def collect_garbage() -> None:
    # A finalizer can make more garbage.
    for _ in range(3):
        if gc.collect() == 0:
            break


def _has_numpy() -> bool:
    try:
        importlib.import_module("numpy")
    except ImportError:
        return False
    return True


class Bridge:
    DLPackSource = _sources.DLPackSource
    OldDLPackSource = _sources.OldDLPackSource
    RememberingSource = _sources.RememberingSource
    ArrowSource = _sources.ArrowSource
    ArrowStreamSource = _sources.ArrowStreamSource
    Arrays = _sources.Arrays
    versatile_type = staticmethod(_sources.versatile_type)

    source_files = staticmethod(source_files)
    with_file_names = staticmethod(with_file_names)
    bounded_caches = BoundedCaches
    object_size = object.__basicsize__
    has_private_heap = _FREE_THREADED
    host_version = f"CPython {platform.python_version()}{'t' if _FREE_THREADED else ''}"

    def __init__(self, adapter: Adapter, makes_own_choice: bool) -> None:
        self.adapter = adapter
        self.makes_own_choice = makes_own_choice
        self.lacks_numpy = any(e.path == "ndarray" for e in adapter.entries) and not _has_numpy()
        if self.lacks_numpy:
            adapter.entries = [entry for entry in adapter.entries if entry.path != "ndarray"]
        self.entries = sorted(
            (with_reimport(adapter, entry) for entry in adapter.entries),
            key=lambda entry: 0 if entry.imports else (*_LOOK_ORDER, entry.path).index(entry.path),
        )
        self.calls = _calls if any(entry.opaque for entry in adapter.entries) else None
        self.function_notes = function_notes(adapter)
        self.describe_exception = describe_exception
        self.count_references = sys.getrefcount
        self.exempt_survivors = gc.freeze
        self.counter: Callable[[], int] | None = self._count if adapter.counter else None
        self._planted: list[object] = []
        if adapter.counter:
            # What piles up between collections shows only if none happens by itself.
            gc.disable()

    def _count(self) -> int:
        assert self.adapter.counter is not None
        try:
            return int(self.adapter.counter())
        except Exception as error:
            raise RuntimeError(
                f"the adapter's `counter` raised {describe_exception(error)}"
            ) from None

    def settle(self) -> None:
        if self.adapter.sync is not None:
            try:
                self.adapter.sync()
            except Exception as error:
                raise RuntimeError(
                    f"the adapter's `sync` raised {describe_exception(error)}"
                ) from None
        collect_garbage()

    @staticmethod
    def start_snapshots(library: bytes, journal: int, with_twins: int) -> Callable[[], None]:
        """Returns what has to be called before each snapshot."""
        from lifetime_check._snapshot import worker

        worker.start_meters(os.fsdecode(library), journal, bool(with_twins))
        return worker.overwrite_spare_dict_keys

    @staticmethod
    def holder_of(blocks: tuple[tuple[int, int], ...]) -> str | None:
        # Most runs have no use for it.
        from lifetime_check._holders import holder_of_blocks

        return holder_of_blocks(blocks)

    def collect_everything(self) -> None:
        gc.unfreeze()
        self.settle()
        gc.freeze()

    def plant_leak(self) -> None:
        self._planted.append(object())

    @staticmethod
    def abandon_in_cycle(tensor: object) -> None:
        cycle = [tensor]
        cycle.append(cycle)

    @staticmethod
    def keep_until_exit(held: object) -> None:
        vars(sys.modules["__main__"])[f"held_{id(held)}"] = held

    @staticmethod
    def export_keywords(versioned: bool, manner: str) -> dict[str, object]:
        keywords: dict[str, object] = {"max_version": (1, 3)} if versioned else {}
        return keywords | _EXPORT_KEYWORDS.get(manner, {})
