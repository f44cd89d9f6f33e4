"""Counts the references to all that a call may touch."""

from __future__ import annotations

import builtins
import contextlib
import functools
import sys
import types
from array import array
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from lifetime_check._calls.results import objects_in
from lifetime_check._errors import encodable

# Spare references, so that an object which is robbed lives until that has been seen.
_SPARES_OF_ARGUMENT = 4096
_SPARES_OF_NAMED = 128
_SPARES_OF_OTHER = 16
_MOST_PARTS = 100

_CONSTANTS: list[object] = [None, True, False, (), "", b"", *range(-5, 257)]
_CONSTANT_LABELS = [repr(constant) for constant in _CONSTANTS]

Named = tuple[str, object]

# What a robbed object needs for as long as the process lives.
_kept_spares: list[object] = []


class Call(functools.partial):  # type: ignore[type-arg]
    """A user's function with its arguments. Unlike a closure, it puts no frame in a traceback."""

    names: tuple[str, ...] = ("argument",)
    # The ledger knows better whether these are kept.
    lent: tuple[str, ...] = ("argument",)


def _with_parts(label: str, value: object) -> Iterator[Named]:
    """The object and what it holds, and the type and dtype of each."""
    numpy = sys.modules.get("numpy")
    for name, part, is_in_frame in islice(objects_in(value, label), _MOST_PARTS):
        if not is_in_frame:
            yield name, part
            yield f"type({name})", type(part)
        if numpy and type(part) is numpy.ndarray:
            yield f"{name}.dtype", numpy.asarray(part).dtype


def _codes_of(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _codes_of(constant)


def _named_by(function: Any, seen: set[int]) -> Iterator[Named]:
    """The constants, globals and modules that a Python function and its helpers mention."""
    seen.add(id(function))
    for code in _codes_of(function.__code__):
        yield from ((repr(value), value) for value in code.co_consts if value is not None)
        for name in code.co_names:
            value = function.__globals__.get(name, sys.modules.get(name))
            yield from _with_parts(name, value) if value is not None else ()
            is_helper = type(value) is types.FunctionType and id(value) not in seen
            if is_helper and value.__globals__ is function.__globals__:
                yield from _named_by(value, seen)
            if isinstance(value, types.ModuleType):
                mentioned = vars(value).keys() & code.co_names
                yield from ((f"{name}.{inner}", vars(value)[inner]) for inner in sorted(mentioned))


def _named_in(function: Any) -> Iterator[Named]:
    yield "function", function
    if isinstance(function, (types.MethodType, types.BuiltinMethodType)):
        owner = function.__self__
        is_module = isinstance(owner, types.ModuleType)
        yield from _with_parts(vars(owner)["__name__"] if is_module else "self", owner)
    if type(function) is types.FunctionType:
        yield from _named_by(function, set())
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
            with contextlib.suppress(ValueError):
                yield from _with_parts(name, cell.cell_contents)


def _modules_of(values: list[object]) -> dict[str, types.ModuleType]:
    """The modules among them, and those that their functions and types come from."""
    modules = {"builtins": builtins}
    for value in values:
        if isinstance(value, types.ModuleType):
            modules[str(vars(value).get("__name__"))] = value
        elif callable(value):
            with contextlib.suppress(Exception):
                modules[value.__module__] = sys.modules[value.__module__]
    return {name: module for name, module in modules.items() if "lifetime_check" not in name}


@functools.cache
def _dtypes_of(numpy: Any) -> dict[str, object]:
    dtypes = map(numpy.dtype, numpy.typecodes["All"])
    return {f"numpy.dtype({dtype.name!r})": dtype for dtype in dtypes}


@functools.cache
def _is_miscounted_by(numpy: Any) -> bool:
    """Whether making an array adds a reference to the default dtype, whoever asks for it."""
    dtype, calls = numpy.dtype(float), 8
    before = sys.getrefcount(dtype)
    for _ in range(calls):
        numpy.empty(0)
    return sys.getrefcount(dtype) - before >= calls


class Census:
    """The objects that a call may touch, nearest first, with spare references to each."""

    def __init__(self, call: Callable[[], object]) -> None:
        self._call = call
        self._objects: list[object] = []
        self._labels: list[tuple[str, list[str]]] = []
        self._spares: list[list[object]] = []
        self._first = self._last = array("q")
        # The places of those that have moved in every round; None before the first.
        self._suspects: list[int] | None = None
        arguments = (
            dict(zip(call.names, call.args), **call.keywords) if isinstance(call, Call) else {}
        )
        self._lent = (
            {id(arguments[name]) for name in call.lent} if isinstance(call, Call) else set()
        )
        # Only their losses are counted.
        self._may_gain = set(self._lent)
        # The label of one that its own library keeps adding to.
        self.miscounted = ""
        self._add(arguments.items(), _SPARES_OF_ARGUMENT)
        self._argument_count = len(arguments)
        for name, value in arguments.items():
            self._add(_with_parts(name, value), _SPARES_OF_NAMED)
        self._add(_named_in(call.func if isinstance(call, Call) else call), _SPARES_OF_NAMED)
        modules = _modules_of(self._objects)
        may_call_numpy = any(
            value is sys.modules.get("numpy") for value in self._objects if value is not None
        )
        self._add(modules.items(), _SPARES_OF_NAMED)
        self._add_all("", _CONSTANT_LABELS, _CONSTANTS)
        if numpy := sys.modules.get("numpy"):
            self._add(_dtypes_of(numpy).items(), _SPARES_OF_NAMED)
            if may_call_numpy and _is_miscounted_by(numpy):
                self._may_gain.add(id(numpy.dtype(float)))
                self.miscounted = "numpy.dtype('float64')"
        for name, module in modules.items():
            prefix = "" if module is builtins else f"{name}."
            self._add_all(prefix, list(vars(module)), list(vars(module).values()))

    def _add(self, named: Any, spares: int) -> None:
        pairs = list(named)
        self._add_all("", [label for label, _ in pairs], [value for _, value in pairs], spares)

    def _add_all(
        self, prefix: str, labels: list[str], values: list[object], spares: int = _SPARES_OF_OTHER
    ) -> None:
        self._labels.append((prefix, labels))
        self._objects += values
        self._spares.append(values * spares)

    def _label_at(self, place: int) -> str:
        for prefix, labels in self._labels:
            if place < len(labels):
                return encodable(f"{prefix}{labels[place]}"[:80])
            place -= len(labels)
        raise IndexError(place)

    def _read(self) -> array[int]:
        return array("q", map(sys.getrefcount, self._objects))

    def _spares_at(self, place: int) -> int:
        wanted = id(self._objects[place])
        return sum(list(map(id, spares)).count(wanted) for spares in self._spares)

    def start(self) -> None:
        self._first = self._last = self._read()

    def robbed_argument(self, result_id: int) -> str:
        """Right after the first call: a lent argument that has lost a reference, if any."""
        now = array("q", map(sys.getrefcount, self._objects[: self._argument_count]))
        for place, count in enumerate(now):
            identity = id(self._objects[place])
            # The slice had one reference, and a result has one.
            if identity in self._lent and count - 1 < self._first[place] + (identity == result_id):
                return self._label_at(place)
        return ""

    def add_result(self, result: object, name: str) -> None:
        """A function may hand out the same object again and again."""
        self._add(_with_parts(name, result), _SPARES_OF_NAMED)

    def repeat(self) -> None:
        with contextlib.suppress(BaseException):
            self._call()

    def drifts(self, calls: int) -> list[tuple[str, int, int, int, bool]]:
        """Those whose count has moved with each of the calls since the last reading.

        Each has its label, that move, its move in all, its holders at first, and whether it is an
        argument.
        """
        now, before = self._read(), self._last
        if now == before:
            return []
        # The interpreter itself holds a small constant more or less from time to time.
        least = max(calls * 3 // 4, 1)
        by_identity: dict[int, int] = {}
        for place in range(len(now)) if self._suspects is None else self._suspects:
            change = now[place] - before[place]
            if change <= -least or (
                change >= least and id(self._objects[place]) not in self._may_gain
            ):
                by_identity.setdefault(id(self._objects[place]), place)
        self._suspects = list(by_identity.values())
        self._last = now
        return [self._drift_at(place, now[place] - before[place]) for place in self._suspects]

    def _drift_at(self, place: int, change: int) -> tuple[str, int, int, int, bool]:
        total, holders = self._last[place] - self._first[place], 0
        if change < 0:
            holders = self._first[place] - self._spares_at(place)
            # Enough for the next round, which is twice as long.
            self._spares.append([self._objects[place]] * (-4 * change))
            self._first[place] -= 4 * change
            self._last[place] -= 4 * change
        return self._label_at(place), change, total, holders, place < self._argument_count

    def keep_spares(self) -> None:
        _kept_spares.append(self._spares)


def take_census(call: Callable[[], object]) -> Census:
    census = Census(call)
    # Only now are the variables gone that held some of the objects.
    census.start()
    return census
