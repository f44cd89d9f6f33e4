"""Tells which blocks of the heap are Python objects, without making a reference to any."""

from __future__ import annotations

import os
import struct
import sys
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

# Before an object may stand the debug allocator's header, the collector's, and a managed dict.
_OFFSETS = range(0, 64, 16)
# The count, two bytes that are zero, the flags of Python 3.14, and the type.
_HEADER = struct.Struct("IH2xP")
# Without a GIL: the count of the thread that owns it, that of all others, and the type.
_FREE_THREADED_HEADER = struct.Struct("12xIqP")
_LEAST_IMMORTAL_COUNT = 1 << 31

# It begins with its address and its size.
Block = tuple[int, ...]


class FoundObject(NamedTuple):
    block: Block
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


def _contents(memory: BinaryIO, address: int, size: int) -> bytes:
    """Empty if the block has been freed and unmapped meanwhile."""
    try:
        return os.pread(memory.fileno(), size, address)
    except OSError:
        return b""


def _count_and_type(header: bytes) -> tuple[int, int]:
    """The count is 0 for what is no header."""
    if "t" in sys.abiflags:
        own, shared, type_address = _FREE_THREADED_HEADER.unpack(header)
        # An object that only the collector frees has a huge shared count.
        return own + (shared >> 2 != 0 and own < _LEAST_IMMORTAL_COUNT), type_address
    count, zero, type_address = _HEADER.unpack(header)
    return 0 if zero else count, type_address


class BlockReader:
    def __init__(self) -> None:
        self._types = _all_types()

    def objects_in(self, blocks: Iterable[Block]) -> Iterator[FoundObject]:
        with open("/proc/self/mem", "rb", buffering=0) as memory:
            for block in blocks:
                address, size, *_ = block
                start = _contents(memory, address, min(size, _OFFSETS.stop))
                if found := self._object_at(block, start):
                    yield found

    def _object_at(self, block: Block, start: bytes) -> FoundObject | None:
        for offset in _OFFSETS:
            if offset + object.__basicsize__ > len(start):
                break
            count, type_address = _count_and_type(start[offset : offset + object.__basicsize__])
            kind = self._types.get(type_address)
            # A native block can still hold the words of a freed tuple. Strings are short of size.
            if count and kind is not None and block[1] > kind.__basicsize__ / 2:
                return FoundObject(block, block[0] + offset, kind, count >= _LEAST_IMMORTAL_COUNT)
        return None
