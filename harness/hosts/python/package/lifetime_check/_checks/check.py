"""One check, and how it is called with lent arguments."""

from __future__ import annotations

import array
import ctypes
import sys
from collections.abc import Callable
from typing import Any

from lifetime_check._calls import Call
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
        return Lending(self, {name: kind.variant(changes.get(name, "")) for name, kind in examples})


class Lending:
    """The arguments of one variation. hosts/python/check_path.cpp lends the contents."""

    def __init__(self, check: Check, variants: dict[str, Variant]) -> None:
        self._check = check
        self._copied = [(name, wrap) for name, (lent, wrap) in variants.items() if lent is None]
        self.contents = [(name, lent) for name, (lent, _) in variants.items() if lent is not None]
        self._lent = [
            (name, ctypes.c_char * len(contents), variants[name].wrap)
            for name, contents in self.contents
        ]
        labels = {"names": tuple(check.defaults), "lent": tuple(name for name, _ in self.contents)}
        self._call_type = type("Call", (Call,), labels)

    def bind(self, loans: tuple[tuple[int, object], ...]) -> object:
        """Each loan is an address, and a capsule that releases the memory when it dies."""
        values = dict(self._check.defaults)
        for (name, memory_type, wrap), (address, owner) in zip(self._lent, loans):
            memory: Any = memory_type.from_address(address)
            memory.owner = owner
            values[name] = wrap(memory)
        for name, copy in self._copied:
            values[name] = copy(None)
        keywords = {name: values.pop(name) for name in self._check.keyword_only}
        return self._call_type(self._check.function, *values.values(), **keywords)
