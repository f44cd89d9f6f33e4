"""Tells which blocks of the heap are Python objects, without making a reference to any."""

from __future__ import annotations

import os
import struct
from collections.abc import Iterable, Iterator
from typing import NamedTuple

# Before an object may stand the debug allocator's header, the collector's, and a managed dict.
_OFFSETS = range(0, 64, 16)
_HEADER = struct.Struct("nP")
_LEAST_IMMORTAL_COUNT = 1 << 30


class FoundObject(NamedTuple):
    identity: int
    kind: type
    # The interpreter never frees it, as with an interned string of Python 3.12.
    is_immortal: bool


def _all_types() -> dict[int, type]:
    types: dict[int, type] = {}
    waiting: list[type] = [object]
    for kind in waiting:
        if id(kind) not in types:
            types[id(kind)] = kind
            waiting += type.__subclasses__(kind)
    return types


class BlockReader:
    def __init__(self) -> None:
        self._types = _all_types()

    def objects_in(self, blocks: Iterable[tuple[int, ...]]) -> Iterator[FoundObject]:
        """Each block begins with its address and its size. One may have been freed meanwhile."""
        with open("/proc/self/mem", "rb", buffering=0) as memory:
            for address, size, *_ in blocks:
                try:
                    start = os.pread(memory.fileno(), min(size, _OFFSETS.stop), address)
                except OSError:
                    continue
                if found := self._object_at(address, start):
                    yield found

    def _object_at(self, address: int, start: bytes) -> FoundObject | None:
        for offset in _OFFSETS:
            if offset + _HEADER.size > len(start):
                break
            count, kind = _HEADER.unpack_from(start, offset)
            # Since Python 3.14 the upper half holds flags.
            count &= 0xFFFFFFFF
            if count and kind in self._types:
                is_immortal = count >= _LEAST_IMMORTAL_COUNT
                return FoundObject(address + offset, self._types[kind], is_immortal)
        return None
