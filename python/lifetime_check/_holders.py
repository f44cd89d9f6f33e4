"""Finds the shortest chain of references from a root to an object that is kept."""

from __future__ import annotations

import collections
import gc
import sys
import threading
import types
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from lifetime_check._blocks import BlockReader, FoundObject
from lifetime_check._errors import encodable
from lifetime_check._source_files import with_file_names

Named = tuple[str, object]

_MOST_LINKS_SHOWN = 12
_SEQUENCES = (list, tuple, collections.deque)


class Chain(NamedTuple):
    root: str
    # From the root's own object to the one that was sought.
    objects: list[object]

    def __str__(self) -> str:
        parts = [f"{self.root} ({type(self.objects[0]).__name__})"]
        # An object's own dict is no link to its reader.
        holder = self.objects[0]
        is_namespace = False
        for held in self.objects[1:]:
            if type(held) is dict and _own_dict(holder) is held:
                is_namespace = True
            else:
                parts += filter(None, [_link(holder, held, is_namespace), type(held).__name__])
                is_namespace = False
            holder = held
        if len(parts) > 2 * _MOST_LINKS_SHOWN:
            parts[_MOST_LINKS_SHOWN:-_MOST_LINKS_SHOWN] = ["..."]
        return encodable(" \N{RIGHTWARDS ARROW} ".join(parts))


def _own_dict(holder: object) -> object:
    if isinstance(holder, type):
        return gc.get_referents(vars(holder))[0]
    try:
        return object.__getattribute__(holder, "__dict__")
    except AttributeError:
        return None


def _is_ndarray(value: object) -> bool:
    return issubclass(type(value), getattr(sys.modules.get("numpy"), "ndarray", ()))


def _link(holder: Any, held: object, is_namespace: bool) -> str:
    if issubclass(type(holder), dict):
        for key, value in dict.items(holder):
            if value is held:
                is_plain = type(key) in (str, int)
                return f".{key}" if is_namespace else f"[{key!r:.40}]" if is_plain else "[...]"
        return "a key"
    for kind in _SEQUENCES:
        if issubclass(type(holder), kind):
            base: Any = kind
            places = (i for i, item in enumerate(base.__iter__(holder)) if item is held)
            return "".join(f"[{place}]" for place in list(places)[:1])
    if _is_ndarray(holder):
        return ".base" if holder.base is held else "[...]"
    names = _own_dict(holder)
    attributes = names.items() if type(names) is dict else ()
    return next((f".{name}" for name, value in attributes if value is held), "")


def _held_by(holder: Any) -> list[object]:
    held = gc.get_referents(holder)
    if _is_ndarray(holder):
        # The collector does not look into arrays.
        array = sys.modules["numpy"].ndarray
        held.append(array.base.__get__(holder))
        if array.dtype.__get__(holder).kind == "O":
            held += array.flat.__get__(holder)
    return held


def _roots() -> Iterator[Named]:
    for name, module in list(sys.modules.items()):
        if issubclass(type(module), types.ModuleType) and not name.startswith("lifetime_check."):
            names: Any = _own_dict(module)
            name = with_file_names(name)
            yield from ((f"{name}.{key}", value) for key, value in list(names.items()))
    for thread, innermost in sys._current_frames().items():
        frame = None if thread == threading.get_ident() else innermost
        while frame:
            place = f"in {frame.f_code.co_name}, on another thread,"
            yield from ((f"{name} {place}", value) for name, value in frame.f_locals.items())
            frame = frame.f_back


def _chain_to_any(identities: set[int]) -> Chain | None:
    """Searches breadth first."""
    # By identity: the name of a root, or the object that holds it.
    names: dict[int, str] = {}
    holders: dict[int, object] = {}
    waiting = []
    for name, value in _roots():
        if id(value) not in names:
            names[id(value)] = name
            waiting.append(value)
    for value in waiting:
        if id(value) in identities:
            objects = [value]
            while id(objects[-1]) in holders:
                objects.append(holders[id(objects[-1])])
            return Chain(names[id(objects[-1])], objects[::-1])
        for held in _held_by(value):
            if id(held) not in holders and id(held) not in names:
                holders[id(held)] = value
                waiting.append(held)
    return None


def _describe_lost(lost: list[FoundObject]) -> str:
    kinds = collections.Counter(found.kind.__name__ for found in lost)
    names = " or ".join(name for name, _ in kinds.most_common(3))
    return (
        f"nothing in Python refers to the lost {names}: a Py_DECREF is missing, or native code "
        "keeps it"
    )


def holder_of_blocks(blocks: Iterable[tuple[int, int]]) -> str | None:
    """Empty if none of them is an object. None if they are immortal, or parts of what is."""
    objects = list(BlockReader().objects_in(blocks))
    lost = [found for found in objects if not found.is_immortal]
    if lost and (chain := _chain_to_any({found.identity for found in lost})):
        return str(chain)
    if len(lost) < len(objects):
        return None
    return _describe_lost(lost) if lost else ""
