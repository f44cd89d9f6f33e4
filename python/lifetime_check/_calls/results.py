"""Finds the arrays in whatever a function returns or raises."""

from __future__ import annotations

import contextlib
import dataclasses
import io
import math
import sys
import types
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from lifetime_check import _sources
from lifetime_check._errors import describe_exception, encodable

_MOST_OBJECTS = 10_000
_MOST_ARRAYS = 200
# They hold no array, and own what memory they have.
_PLAIN = frozenset({type(None), bool, int, float, complex, str, bytes, bytearray})
_CAPSULES = {"dltensor": "dlpack", "dltensor_versioned": "dlpack", "arrow_array": "arrow"}
# Their attributes are the whole program.
_NAMESPACES = (type, types.ModuleType, types.FunctionType, types.MethodType)
_SEQUENCES = (tuple, list, deque, set, frozenset)
_NO_ARRAYS = _PLAIN | {*_SEQUENCES, dict, types.TracebackType}
_HEAP_TYPE = 1 << 9

# How an array is shown, and what shows it. hosts/python/result_search.cpp reads each kind.
Export = tuple[str, object]


def _capsule_name(value: object) -> str:
    return [*repr(value).split('"'), ""][1] if type(value).__name__ == "PyCapsule" else ""


def _by_buffer(value: Any) -> Export | None:
    try:
        return "buffer", memoryview(value)
    except TypeError:
        return None


def _by_dlpack(value: Any) -> Export | None:
    if not hasattr(type(value), "__dlpack__"):
        return None
    if getattr(value, "requires_grad", False) is True:
        value = value.detach()
    try:
        capsule = value.__dlpack__(max_version=(1, 3))
    except TypeError:
        capsule = value.__dlpack__()
    return "dlpack", capsule


def _by_arrow(value: Any) -> Export | None:
    if not hasattr(type(value), "__arrow_c_array__"):
        return None
    _, array = value.__arrow_c_array__()
    if _capsule_name(array) != "arrow_array":
        raise TypeError("__arrow_c_array__ gives no Arrow array")
    return "arrow", array


def _has_interface(value: object) -> bool:
    name = "__array_interface__"
    return hasattr(type(value), name) or (
        hasattr(type(value), "__dict__") and name in getattr(value, "__dict__", ())
    )


def _by_interface(value: Any) -> Export | None:
    if not _has_interface(value):
        return None
    interface = value.__array_interface__
    if not isinstance(interface.get("data"), tuple):
        return _by_buffer(interface.get("data"))
    shape = [int(extent) for extent in interface["shape"]]
    size = int(interface["typestr"][2:].partition("[")[0] or 8)
    compact = [size * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    strides = [int(stride) for stride in interface.get("strides") or compact]
    if len(strides) != len(shape):
        raise ValueError("its strides do not fit its shape")
    return "interface", (int(interface["data"][0] or 0), size, shape, strides, interface)


# The first that works shows the array.
_WAYS: tuple[Callable[[Any], Export | None], ...] = (
    _by_buffer,
    _by_dlpack,
    _by_arrow,
    _by_interface,
)


def _exports(value: object) -> Iterator[Export]:
    """Every way in which it shows its memory; if none works, why not."""
    # A function may return its argument, and asking that for an export would lend another blob.
    if type(value).__module__ == _sources.__name__:
        return
    if issubclass(type(value), BaseException) and type(value).__module__ == "builtins":
        return
    if kind := _CAPSULES.get(_capsule_name(value)):
        yield kind, value
        return
    failures = []
    worked = False
    for way in _WAYS:
        try:
            export = way(value)
        except Exception as error:
            failures.append(describe_exception(error))
            continue
        if export:
            worked = True
            yield export
    if failures and not worked:
        yield "unreadable", failures[0]


def is_array(value: object) -> bool:
    numpy = sys.modules.get("numpy")
    if isinstance(value, type) or (numpy and isinstance(value, numpy.generic)):
        return False
    return _is_arrow_stream(value) or next(_exports(value), None) is not None


def _is_arrow_stream(value: object) -> bool:
    is_capsule = _capsule_name(value) == "arrow_array_stream"
    return is_capsule or hasattr(type(value), "__arrow_c_stream__")


def _public_attributes(value: object) -> Iterator[tuple[str, object]]:
    """Only those that are stored, so no code of the object's runs. A private one may be a view that
    its object takes care of."""
    kind = type(value)
    if issubclass(kind, _NAMESPACES) or not (kind.__dictoffset__ or kind.__flags__ & _HEAP_TYPE):
        return
    stored: dict[str, object] = {}
    for base in reversed(kind.__mro__):
        for name, member in vars(base).items() if "__slots__" in vars(base) else ():
            if type(member) is types.MemberDescriptorType:
                with contextlib.suppress(AttributeError):
                    stored[name] = member.__get__(value)
    with contextlib.suppress(Exception):
        stored.update(object.__getattribute__(value, "__dict__"))
    for name, part in stored.items():
        if type(name) is str and not name.startswith("_") and type(part) not in _PLAIN:
            yield name, part


def _parts_of(value: Any, label: str) -> Iterable[tuple[str, object]]:
    if issubclass(type(value), BaseException):
        names = (name for name in ("args", "__traceback__", "__cause__", "__context__"))
        parts = {name: getattr(value, name) for name in names} | vars(value)
        return ((f"{label}.{name}", part) for name, part in parts.items() if part is not None)
    for kind in _SEQUENCES if issubclass(type(value), _SEQUENCES) else ():
        # The base's own methods, since a subclass may compute its items.
        if issubclass(type(value), kind):
            base: Any = kind
            if set(map(type, base.__iter__(value))) <= _PLAIN:
                return ()
            return ((f"{label}[{i}]", item) for i, item in enumerate(base.__iter__(value)))
    if issubclass(type(value), dict):
        return (
            (f"{label}[{key!r:.40}]" if type(key) in _PLAIN else f"{label}[key {i}]", item)
            for i, (key, item) in enumerate(dict.items(value))
            if type(item) not in _PLAIN
        )
    if hasattr(type(value), "__dataclass_fields__"):
        names = (field.name for field in dataclasses.fields(value))
        return ((f"{label}.{name}", getattr(value, name, None)) for name in names)
    return ((f"{label}.{name}", part) for name, part in _public_attributes(value))


def _variables_in(traceback: types.TracebackType | None) -> Iterator[tuple[str, object]]:
    while traceback:
        frame = traceback.tb_frame
        if frame.f_locals is not frame.f_globals:
            place = f"the frame of {frame.f_code.co_name}"
            yield from ((f"{name} in {place}", held) for name, held in frame.f_locals.items())
        traceback = traceback.tb_next


def objects_in(result: object, name: str) -> Iterator[tuple[str, object, bool]]:
    """Each object with its label, nearest first, and whether a traceback's frame leads to it."""
    queue = [(name, result, False)]
    seen = set()
    for label, value, is_in_frame in queue:
        if id(value) in seen:
            continue
        seen.add(id(value))
        yield label, value, is_in_frame
        parts: Iterable[tuple[str, object]]
        if type(value) in _PLAIN:
            continue
        if type(value) is types.TracebackType:
            parts, is_in_frame = _variables_in(value), True
        else:
            parts = _parts_of(value, label)
        room = max(_MOST_OBJECTS + 1 - len(queue), 0)
        queue += [(*part, is_in_frame) for part in islice(parts, room)]
    if len(queue) > _MOST_OBJECTS:
        yield name, _TOO_LARGE, False


_TOO_LARGE = object()


def arrays_in(result: object, name: str) -> list[tuple[str, str, object]]:
    """The label, kind and export of each array, and the same for what cannot be looked into."""
    found: list[tuple[str, str, object]] = []
    for label, value, is_in_frame in objects_in(result, name):
        if type(value) in _NO_ARRAYS:
            continue
        if value is _TOO_LARGE or len(found) >= _MOST_ARRAYS:
            return [*found, (name, "too large", "")]
        export = next(_exports(value), None)
        # A frame has whatever its function was working with.
        if export and not (is_in_frame and export[0] == "unreadable"):
            found.append((encodable(label), *export))
    return found


def _opener_of(value: Any, with_streams: bool) -> Callable[[], object] | None:
    # Reading a file may block, and takes from whoever else reads it.
    if hasattr(type(value), "__next__") and not issubclass(type(value), io.IOBase):
        return lambda: value
    if not with_streams or not _is_arrow_stream(value) or next(_exports(value), None):
        return None
    return (lambda: value) if _capsule_name(value) else value.__arrow_c_stream__


def sources_in(result: object, with_streams: bool) -> list[tuple[str, Callable[[], object]]]:
    """The label of each iterator and Arrow stream, and what gives the iterator or the capsule."""
    return [
        (encodable(label), opener)
        for label, value, is_in_frame in objects_in(result, "result")
        if not is_in_frame
        and type(value) not in _NO_ARRAYS
        and type(value).__module__ != _sources.__name__
        and (opener := _opener_of(value, with_streams))
    ]


def exports_of(result: object) -> list[object]:
    """What a consumer would hold of each array, by each protocol that has an export to hold."""
    values = (value for _, value, _ in objects_in(result, "") if type(value) not in _PLAIN)
    exports = (export for value in values for export in _exports(value))
    held = (export for kind, export in exports if kind in ("buffer", "dlpack", "arrow"))
    return list(islice(held, _MOST_ARRAYS))
