"""One check, and how it is called with lent arguments."""

from __future__ import annotations

import array
import ctypes
import functools
import sys
from collections.abc import Callable
from typing import Any

from lifetime_check._checks.arrow import ArrowBufferExample, ArrowExample
from lifetime_check._checks.buffers import CtypesExample, OwningExample, ViewExample
from lifetime_check._checks.dense import NumpyExample, TorchExample
from lifetime_check._checks.example import Example, Variant

# Only a library that the checks file has imported can have made a default.
_LIBRARY_KINDS: tuple[tuple[str, str, Callable[[Any], Example]], ...] = (
    ("numpy", "ndarray", NumpyExample),
    ("torch", "Tensor", TorchExample),
    ("pyarrow", "Array", ArrowExample),
    ("pyarrow", "ChunkedArray", ArrowExample),
    ("pyarrow", "RecordBatch", ArrowExample),
    ("pyarrow", "Table", ArrowExample),
    ("pyarrow", "Buffer", ArrowBufferExample),
)


def example_for(default: Any) -> Example | None:
    """None for a default that is passed as it is."""
    if type(default) in (bytes, bytearray, array.array):
        return OwningExample(default)
    if isinstance(default, memoryview):
        return ViewExample(default)
    if isinstance(default, ctypes.Array) and "O" not in memoryview(default).format:
        return CtypesExample(default)
    for module, name, kind in _LIBRARY_KINDS:
        if isinstance(default, getattr(sys.modules.get(module), name, ())):
            return kind(default)
    return None


class Check:
    def __init__(self, function: Callable[..., object]) -> None:
        self.function = function
        # What it says that it raises on its own examples, as `except` takes it.
        self.raises: Any = getattr(function, "raises", ())
        self.defaults: dict[str, object] = {}
        self.keyword_only: list[str] = []
        self.examples: dict[str, Example] = {}
        # The label and type of each array among the defaults that is no example.
        self.not_lent: list[tuple[str, str]] = []

    @property
    def variations(self) -> list[str]:
        examples = self.examples.items()
        return [f"{name}.{change}" for name, example in examples for change in example.changes()]

    def lending(self, variations: str) -> Lending:
        changes = dict(variation.split(".") for variation in variations.split())
        examples = self.examples.items()
        variants = {name: kind.variant(changes.get(name, "")) for name, kind in examples}
        return Lending(self, variants, is_example=not changes)


def _expect_error(check: Check, must_raise: bool, /, *values: object, **keywords: object) -> object:
    """The exception is the result, and is searched like one."""
    try:
        result = check.function(*values, **keywords)
    except check.raises as error:
        del values, keywords
        return error
    if must_raise:
        raise AssertionError("the check has `raises`, and has returned")
    return result


class Lending:
    """The arguments of one variation. hosts/python/check_path.cpp lends the contents."""

    def __init__(self, check: Check, variants: dict[str, Variant], is_example: bool) -> None:
        self._check = check
        # The keyword-only parameters come last.
        places = {name: place for place, name in enumerate(check.defaults)}
        self._defaults = list(check.defaults.values())
        self._copied = [(places[n], wrap) for n, (lent, wrap) in variants.items() if lent is None]
        self.contents = [(name, lent) for name, (lent, _) in variants.items() if lent is not None]
        self._lent = [
            (places[name], (ctypes.c_char * len(contents)).from_address, variants[name].wrap)
            for name, contents in self.contents
        ]
        self._function = check.function
        if check.raises:
            self._function = functools.partial(_expect_error, check, is_example)

    def bind(self, loans: tuple[tuple[int, object], ...]) -> object:
        """Each loan is an address, and a capsule that releases the memory when it dies."""
        values = self._defaults.copy()
        for (place, memory_at, wrap), (address, owner) in zip(self._lent, loans):
            memory: Any = memory_at(address)
            memory.owner = owner
            values[place] = wrap(memory)
        for place, copy in self._copied:
            values[place] = copy(None)
        # Unlike a closure, it puts no frame in a traceback.
        if not self._check.keyword_only:
            return functools.partial(self._function, *values)
        keywords = {name: values.pop() for name in reversed(self._check.keyword_only)}
        return functools.partial(self._function, *values, **keywords)
