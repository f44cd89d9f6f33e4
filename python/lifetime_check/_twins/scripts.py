"""Writes what a twin does as plain Python. _script_trial.py completes it, and tries it."""

from __future__ import annotations

import ast
import os
import re
import sys
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

from lifetime_check._twins.places import SEQUENCES, Arguments, is_ndarray

_LONGEST = 400
_LARGEST_ARRAY = 64
_LONG_RUN = re.compile(r"(.)\1{99,}", re.DOTALL)
_LITERALS = (type(None), bool, int, range, slice)


class UnwritableError(Exception):
    pass


class Written(NamedTuple):
    """Stands for an object in an argument."""

    expression: str


def _text(value: Any) -> str:
    letters = value if type(value) is str else value.decode("latin-1")
    if not (run := _LONG_RUN.search(letters)):
        return ascii(value)
    start, end = run.span()
    return f"{value[:start]!a} + {value[start : start + 1]!a} * {end - start} + {value[end:]!a}"


def _module_that_has(name: str, thing: object) -> str:
    """A native type may name a module that cannot be imported."""
    for key, module in list(sys.modules.items()):
        members = vars(module) if type(module) is type(sys) else {}
        if members.get(name) is thing and str(members.get("__file__")).endswith(".so"):
            return key
    raise UnwritableError


def subclass_like(value: object, *methods: str) -> tuple[list[str], Written]:
    """The lines that define a class with these methods, and its instance for the value."""
    kind = type(value)
    is_builtin = kind in (int, float, str, bytes, bytearray, dict, *SEQUENCES)
    base = kind.__name__ if is_builtin else "object"
    lines = [f"class Special({base}):", f"    __hash__ = {base}.__hash__"]
    calling = ["def __call__(self, *given, **named): pass"] * callable(value)
    lines += [f"    {line}" for line in (*calling, *methods)]
    try:
        return lines, Written(f"Special({Script().expression_of(value) if is_builtin else ''})")
    except UnwritableError:
        return lines, Written("Special()")


class Script:
    def __init__(self) -> None:
        self._modules: set[str] = set()

    def name_of(self, thing: Any) -> str:
        module, name = thing.__module__, thing.__qualname__
        if not hasattr(sys.modules.get(module), name.partition(".")[0]):
            module = _module_that_has(name, thing)
        return self.member_of(module, name)

    def member_of(self, module: str, name: str) -> str:
        if module == "builtins":
            return name
        self._modules.add(module)
        return f"{module}.{name}"

    def expression_of(self, value: Any) -> str:
        kind = type(value)
        if kind in (Written, object):
            return value.expression if kind is Written else "object()"
        if kind is bytearray:
            return f"bytearray({_text(bytes(value))})"
        if kind in (str, bytes):
            return _text(value)
        if kind in (*_LITERALS, float):
            return (
                f"float('{value}')" if repr(value).lstrip("-") in ("nan", "inf") else ascii(value)
            )
        if kind in (*SEQUENCES, dict) and len(value) <= _LONGEST:
            return self._container(value)
        if is_ndarray(value) and value.size <= _LARGEST_ARRAY:
            items = self.expression_of(value.ravel().tolist())
            array = self.member_of("numpy", "array")
            return f"{array}({items}, {value.dtype.str!r}).reshape({value.shape})"
        return self.name_of(value) if hasattr(value, "__qualname__") else self._from_repr(value)

    def _container(self, value: Any) -> str:
        if type(value) is dict:
            pairs = (map(self.expression_of, pair) for pair in value.items())
            return "{" + ", ".join(map(": ".join, pairs)) + "}"
        items = ", ".join(map(self.expression_of, value))
        if type(value) is tuple:
            return f"({items}{',' * (len(value) == 1)})"
        return f"[{items}]" if type(value) is list else f"{type(value).__name__}([{items}])"

    def _from_repr(self, value: object) -> str:
        """Many types show the call that makes them. For the others, the trial has guesses."""
        shown = re.fullmatch(r"[\w.]+\((.*)\)", ascii(value))
        try:
            given = shown[1] if shown and ast.literal_eval(f"[{shown[1]}]") is not None else "..."
        except (SyntaxError, ValueError):
            given = "..."
        return f"{self.name_of(type(value))}({given})"

    def arguments_of(self, given: Arguments) -> list[str]:
        """The lines that set `arguments` and `keywords`."""
        lines = [f"arguments = {self.expression_of(list(given.positional))}"]
        return lines + [f"keywords = {self.expression_of(given.keywords)}"] * bool(given.keywords)

    def text(self, extension: str, setup: Sequence[str], action: str) -> str:
        """The folder that has the package, and then the start of the script."""
        if any(len(line) > _LONGEST for line in setup):
            raise UnwritableError
        package = sys.modules[extension.partition(".")[0]]
        folder = os.path.dirname(next(iter(getattr(package, "__path__", [package.__file__]))))
        imports = "".join(f"import {module}\n" for module in sorted(self._modules))
        guarded = [
            "try:",
            textwrap.indent(action, "    "),
            "except SystemError:",
            "    raise",
            "except Exception:",
            "    pass",
        ]
        body = textwrap.indent("\n".join([*setup, *guarded]), "    ")
        return f"{folder}\n{imports}\ndef trigger():\n{body}\n"
