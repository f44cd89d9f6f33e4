"""Uses an object as any Python code might, to see whether that touches freed memory."""

from __future__ import annotations

import types
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from lifetime_check._twins.call import Call, attempt
from lifetime_check._twins.places import SEQUENCES

_MOST_ITEMS = 16
_MOST_BYTES = 1 << 24
PLAIN = (type(None), bool, int, float, complex, str, bytes, bytearray)


def members_of(kind: type) -> Iterator[tuple[str, Any]]:
    """The public ones that no Python function implements."""
    for base in kind.__mro__[:-1]:
        for name, member in list(vars(base).items()):
            code = getattr(member, "fget", member) if isinstance(member, property) else member
            is_public = not name.startswith("_") or name == "__wrapped__"
            if is_public and not isinstance(code, (types.FunctionType, classmethod, staticmethod)):
                yield name, member


def attributes_of(kind: type) -> list[str]:
    return [name for name, member in members_of(kind) if hasattr(type(member), "__set__")]


def _read_buffer(value: Any) -> None:
    with memoryview(value) as view:
        if view.nbytes <= _MOST_BYTES:
            view.tobytes()


def _items(value: Any) -> list[object]:
    return list(islice(value.values() if type(value) is dict else value, _MOST_ITEMS))


def parts_of(value: object) -> list[object]:
    """It, and the items of a plain container."""
    return [value, *(_items(value) if type(value) in (*SEQUENCES, dict) else ())]


def read(call: Call, value: Any, depth: int = 2) -> None:
    if type(value) in PLAIN or isinstance(value, (type, types.ModuleType)):
        return
    attempt(_read_buffer, value)
    parts = []
    if call.is_native(value):
        attempt(repr, value)
        parts = [attempt(getattr, value, name) for name in attributes_of(type(value))]
    if call.is_native(value) or type(value) in (*SEQUENCES, dict):
        parts += attempt(_items, value) or ()
    for part in parts if depth > 1 else ():
        read(call, part, depth - 1)


def _call_method(name: str, value: object) -> None:
    # A number might be taken for an address.
    for arguments in ((), ("a",), ("a", "b")):
        attempt(lambda given: getattr(value, name)(*given), arguments)


def uses_of(kind: type) -> Iterator[tuple[str, Callable[[Any], object]]]:
    """Each operation, attribute and method."""
    yield from {"repr": repr, "len": len, "hash": hash, "bool": bool, "iter": _items}.items()
    yield "==", lambda value: value == value
    yield "memoryview", _read_buffer
    for name in attributes_of(kind):
        yield name, lambda value, name=name: getattr(value, name)  # type: ignore[misc]
    special = ["__getitem__", "__contains__", "__setitem__", "__call__"]
    methods = [name for name, member in members_of(kind) if not hasattr(type(member), "__set__")]
    for name in special + methods:
        yield name, lambda value, name=name: _call_method(name, value)  # type: ignore[misc]
