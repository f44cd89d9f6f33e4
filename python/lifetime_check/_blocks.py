"""Tells which blocks of the heap are Python objects, without making a reference to any."""

from __future__ import annotations

import os
import struct
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

# Before an object may stand the debug allocator's header, the collector's, and a managed dict.
_OFFSETS = range(0, 64, 16)
# The count, two bytes that are zero, the flags of Python 3.14, and the type.
_HEADER = struct.Struct("IH2xP")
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
            if offset + _HEADER.size > len(start):
                break
            count, zero, type_address = _HEADER.unpack_from(start, offset)
            kind = self._types.get(type_address)
            # A native block can still hold the words of a freed tuple. Strings are short of size.
            if count and not zero and kind is not None and block[1] > kind.__basicsize__ / 2:
                return FoundObject(block, block[0] + offset, kind, count >= _LEAST_IMMORTAL_COUNT)
        return None
