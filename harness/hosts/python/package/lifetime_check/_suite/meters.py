"""The engine's meters, from hosts/python/suite_interface.cpp."""

from __future__ import annotations

import ctypes
import enum
import gc
import os
import sys
from collections.abc import Callable
from typing import NamedTuple

from lifetime_check._bridge import collect_garbage


class Gauge(enum.IntEnum):
    THREADS = 0
    DESCRIPTORS = 1
    MAPPINGS = 2
    BLOCKS = 3
    BYTES = 4
    VIRTUAL = 5
    RESIDENT = 6
    # A free-threaded build keeps its objects outside the heap. Others have none of these.
    OBJECTS = 7


HANDLES = (Gauge.THREADS, Gauge.DESCRIPTORS, Gauge.MAPPINGS)
_FREE_THREADED = "t" in sys.abiflags


class Site(NamedTuple):
    """The live blocks of one stack, each with its address, its size and its round."""

    stack: tuple[str, ...]
    blocks: tuple[tuple[int, int, int], ...]


class Meters:
    def __init__(self, engine_file: str) -> None:
        engine = self._engine = ctypes.PyDLL(engine_file)
        engine.lifetime_check_suite_telling_rise.restype = ctypes.c_int64
        for name in ("name_handles", "unseen_libraries", "sites"):
            getattr(engine, f"lifetime_check_suite_{name}").restype = ctypes.py_object
        # Made once, since a reading must not move what it reads.
        self._before, self._after = ((ctypes.c_int64 * len(Gauge))() for _ in range(2))
        self._unseen: list[str] = []

    def _read(self, levels: ctypes.Array[ctypes.c_int64]) -> None:
        collect_garbage()
        self._engine.lifetime_check_suite_read(levels)
        if _FREE_THREADED:
            levels[Gauge.OBJECTS] = sys.getallocatedblocks()

    def rise_during(self, work: Callable[[], object]) -> list[int]:
        """By gauge."""
        self._read(self._before)
        work()
        self._read(self._after)
        return [after - before for before, after in zip(self._before, self._after)]

    def level(self, gauge: Gauge) -> int:
        """At the end of the last work."""
        return int(self._after[gauge])

    def sees_a_planted_leak(self) -> bool:
        gc.freeze()
        kept: list[bytearray] = []
        rises = [self.rise_during(lambda: kept.append(bytearray(4096))) for _ in range(5)]
        return any(rise[Gauge.BLOCKS] > 0 or rise[Gauge.OBJECTS] > 0 for rise in rises) and (
            self.level(Gauge.BLOCKS) > 0
        )

    def unseen_libraries(self) -> list[str]:
        self._unseen += map(os.fsdecode, self._engine.lifetime_check_suite_unseen_libraries())
        return self._unseen

    def telling_rise(self, kind: Gauge) -> int:
        return int(self._engine.lifetime_check_suite_telling_rise(int(kind)))

    def name_handles_of(self, work: Callable[[], object], kind: Gauge) -> str:
        self._engine.lifetime_check_suite_note_handles(int(kind))
        work()
        collect_garbage()
        return os.fsdecode(self._engine.lifetime_check_suite_name_handles(int(kind)))

    def track(self, work: Callable[[], object]) -> None:
        """One round. The first since `forget` is a rehearsal, and has no number."""
        raised = []

        def catching() -> None:
            try:
                work()
            except BaseException as error:
                raised.append(error)

        self._engine.lifetime_check_suite_track(ctypes.py_object(catching))
        if raised:
            raise raised.pop()

    def sites(self) -> list[Site]:
        collect_garbage()
        found = self._engine.lifetime_check_suite_sites()
        return [Site(tuple(os.fsdecode(stack).splitlines()), blocks) for stack, blocks in found]

    def forget(self) -> None:
        self._engine.lifetime_check_suite_forget()
