"""Finds the checks of a file, and says what is wrong with those that cannot run."""

from __future__ import annotations

import ast
import inspect
import sys
import types
from pathlib import Path
from typing import Any

from lifetime_check._adapter import Adapter, Entry
from lifetime_check._calls.results import is_array, objects_in
from lifetime_check._checks.check import Check, example_for
from lifetime_check._checks.example import CannotLend
from lifetime_check._errors import TargetError, describe_exception
from lifetime_check._snapshot.modules import is_in_standard_library, is_installed

_PREFIX = "check_"


class _Places:
    """Where the checks and their parameters stand in the file."""

    def __init__(self, file: str, source: bytes) -> None:
        self._file = file
        self._definitions: dict[str, ast.FunctionDef | ast.AsyncFunctionDef] = {}
        tree = ast.parse(source)
        calls = (node.func for node in ast.walk(tree) if isinstance(node, ast.Call))
        self.called = {callee.id for callee in calls if isinstance(callee, ast.Name)}
        for node in tree.body:
            if not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
                continue
            if node.name.startswith(_PREFIX) and node.name in self._definitions:
                raise TargetError(
                    f"{file}:{node.lineno}: {node.name} is defined twice, so the first would not "
                    "run; rename one"
                )
            self._definitions[node.name] = node

    def error(self, name: str, function: Any, parameter: str, complaint: str) -> TargetError:
        code = getattr(function, "__code__", None)
        file, line = (code.co_filename, code.co_firstlineno) if code else (self._file, 1)
        if node := self._definitions.get(name):
            arguments = (inner for inner in ast.walk(node.args) if isinstance(inner, ast.arg))
            file = self._file
            line = next((inner for inner in arguments if inner.arg == parameter), node).lineno
        return TargetError(f"{file}:{line}: {complaint}")


def _is_helper(name: str, value: Any, module: types.ModuleType, places: _Places) -> bool:
    """Whether it is imported for another use than as a check, as `check_output` may be."""
    home = sys.modules.get(str(getattr(value, "__module__", "")), module)
    if home is module or not any(value is other for other in vars(home).values()):
        return False
    file = Path(getattr(home, "__file__", None) or "")
    if name in places.called or file.suffix != ".py" or is_in_standard_library(file):
        return True
    try:
        inspect.signature(value).bind()
    except (TypeError, ValueError):
        return is_installed(file)
    return False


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
    kinds = check.raises if isinstance(check.raises, tuple) else (check.raises,)
    if not all(isinstance(kind, type) and issubclass(kind, BaseException) for kind in kinds):
        complaint = f"{name}.raises is no class of exception; write `{name}.raises = ValueError`"
        raise places.error(name, function, "", complaint)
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
        if (
            name.startswith(_PREFIX)
            and callable(value)
            and not _is_helper(name, value, module, places)
        ):
            check = _check_of(name, value, places)
            adapter.entries.append(Entry(True, "call", _plain_name(name), name, check, opaque=True))
    if not adapter.entries:
        raise TargetError(
            f"{module.__file__}:1: the file has no checks; define a function whose name starts "
            "with `check_`, or set `adapter = lifetime_check.Adapter(...)`"
        )
    return adapter
