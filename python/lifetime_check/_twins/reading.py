"""Uses an object as any Python code might, to see whether that touches freed memory."""

from __future__ import annotations

import types
from collections.abc import Iterator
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
            is_public = name.isidentifier() and not name.startswith("_")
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


def uses_of(kind: type) -> Iterator[str]:
    """An expression with `instance` for each operation, attribute and method."""
    yield from (
        f"{function}(instance)" for function in ("repr", "len", "hash", "bool", "memoryview")
    )
    yield from ("next(iter(instance))", "instance == instance", "instance['a']", "'a' in instance")
    for name, member in members_of(kind):
        if hasattr(type(member), "__set__"):
            yield f"instance.{name}"
        else:
            # A number might be taken for an address.
            yield from (f"instance.{name}({given})" for given in ("", "'a'", "'a', 'b'"))
