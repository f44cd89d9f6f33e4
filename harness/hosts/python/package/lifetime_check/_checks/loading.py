"""Finds the checks of a file, and says what is wrong with those that cannot run."""

from __future__ import annotations

import ast
import inspect
import sys
import types
from typing import Any

from lifetime_check._adapter import Adapter, Entry
from lifetime_check._calls.results import is_array, objects_in
from lifetime_check._checks.check import Check, example_for
from lifetime_check._checks.example import CannotLend
from lifetime_check._errors import TargetError, describe_exception

_PREFIX = "check_"


class _Places:
    """Where the checks and their parameters stand in the file."""

    def __init__(self, file: str, source: bytes) -> None:
        self._file = file
        self._definitions: dict[str, ast.FunctionDef | ast.AsyncFunctionDef] = {}
        for node in ast.parse(source).body:
            if not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
                continue
            if node.name.startswith(_PREFIX) and node.name in self._definitions:
                raise TargetError(
                    f"{file}:{node.lineno}: {node.name} is defined twice, so the first would not "
                    "run; rename one"
                )
            self._definitions[node.name] = node

    def error(self, name: str, function: Any, parameter: str, complaint: str) -> TargetError:
        line = getattr(getattr(function, "__code__", None), "co_firstlineno", 1)
        if node := self._definitions.get(name):
            arguments = (inner for inner in ast.walk(node.args) if isinstance(inner, ast.arg))
            line = next((inner for inner in arguments if inner.arg == parameter), node).lineno
        return TargetError(f"{self._file}:{line}: {complaint}")


def _is_imported(value: Any, module: types.ModuleType) -> bool:
    home = sys.modules.get(str(getattr(value, "__module__", "")), module)
    return home is not module and any(value is other for other in vars(home).values())


def _add_parameter(check: Check, parameter: inspect.Parameter) -> None:
    name, default = parameter.name, parameter.default
    check.defaults[name] = default
    if parameter.kind is parameter.KEYWORD_ONLY:
        check.keyword_only.append(name)
    if example := example_for(default):
        check.examples[name] = example
        example.changes()
        return
    for label, part, _ in objects_in(default, name):
        if type(part) is not bytes and is_array(part):
            check.not_lent.append((label, type(part).__name__))
            return


def _check_of(name: str, function: Any, places: _Places) -> Check:
    lazy = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)
    if any(is_lazy(function) for is_lazy in lazy):
        complaint = f"calling {name} would not run it; write a plain `def` with `return`"
        raise places.error(name, function, "", complaint)
    check = Check(function)
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        subject = f"`{parameter.name}` of {name}"
        if parameter.default is parameter.empty:
            complaint = (
                f"{subject} has no default; give it an example, as in "
                f"`{parameter.name}=np.ones((8, 8))`"
            )
            raise places.error(name, function, parameter.name, complaint)
        try:
            _add_parameter(check, parameter)
        except Exception as error:
            why = str(error)
            if not isinstance(error, CannotLend):
                why = f"reading it raised {describe_exception(error)}; make it inside the check"
            complaint = f"the example {subject} cannot be lent, since {why}"
            raise places.error(name, function, parameter.name, complaint) from None
    return check


def _plain_name(name: str) -> str:
    """As a case id can have it."""
    letters = (c if c.isascii() and (c.isalnum() or c == "_") else f"-{ord(c):x}" for c in name)
    return "".join(letters)


def checks_adapter(module: types.ModuleType, source: bytes) -> Adapter:
    places = _Places(str(module.__file__), source)
    # The command names it after the file.
    adapter = Adapter("checks")
    for name, value in list(vars(module).items()):
        if name.startswith(_PREFIX) and callable(value) and not _is_imported(value, module):
            check = _check_of(name, value, places)
            adapter.entries.append(Entry(True, "call", _plain_name(name), name, check, opaque=True))
    if not adapter.entries:
        raise TargetError(
            f"{module.__file__}:1: the file has no checks; define a function whose name starts "
            "with `check_`, or set `adapter = lifetime_check.Adapter(...)`"
        )
    return adapter
