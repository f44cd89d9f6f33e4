"""Writes a starter checks file from what a module declares."""

from __future__ import annotations

import inspect
import keyword
import re
import types
from collections.abc import Iterator
from typing import NamedTuple

from lifetime_check._checks.guesses import guess
from lifetime_check._checks.signatures import Parameter, docstring_of, required_parameters
from lifetime_check._errors import TargetError
from lifetime_check._targets import import_module

_HEADING = """\
# Each check is a call as you would write it, and returns what the call gives. Its defaults are its
# arguments: those that are arrays are lent, varied and taken away again.
"""
_UNDECLARED = [Parameter("a", "")]


class _Link(NamedTuple):
    """One part of an expression such as `.Camera(2).frame()`."""

    name: str
    # None where it is not called.
    parameters: list[Parameter] | None = None
    docstring: str = ""
    is_declared: bool = True


def _is_name(name: object) -> bool:
    return isinstance(name, str) and name.isidentifier() and not keyword.iskeyword(name)


def _public(owner: object) -> Iterator[tuple[str, object]]:
    items = list(vars(owner).items())
    return ((name, value) for name, value in items if _is_name(name) and not name.startswith("_"))


def _call_of(name: str, function: object) -> _Link:
    parameters = required_parameters(name, function)
    if isinstance(function, type):
        parameters = required_parameters("__init__", vars(function).get("__init__")) or parameters
        return _Link(name, parameters or [], docstring_of(function))
    is_declared = parameters is not None
    return _Link(
        name, parameters if is_declared else _UNDECLARED, docstring_of(function), is_declared
    )


def _uses_of_class(name: str, kind: type) -> Iterator[list[_Link]]:
    made = _call_of(name, kind)
    yield [made]
    for member, value in _public(kind):
        if isinstance(value, (staticmethod, classmethod, types.ClassMethodDescriptorType)):
            yield [_Link(name), _call_of(member, getattr(value, "__func__", value))]
        elif inspect.isdatadescriptor(value):
            yield [made, _Link(member)]
        elif callable(value) and not isinstance(value, type):
            yield [made, _call_of(member, getattr(value, "__func__", value))]


def _uses_of(module: types.ModuleType) -> Iterator[list[_Link]]:
    package = module.__name__.partition(".")[0]
    listed = vars(module).get("__all__", ())
    for name, value in _public(module):
        home = str(getattr(value, "__module__", None) or package).partition(".")[0].lstrip("_")
        if isinstance(value, types.ModuleType):
            # A submodule that an extension has made is part of it.
            if value.__name__ == f"{module.__name__}.{name}" and "__file__" not in vars(value):
                yield from ([_Link(name), *use] for use in _uses_of(value))
        elif not callable(value) or not (
            name in listed or home in (package.lstrip("_"), "builtins")
        ):
            continue
        elif not isinstance(value, type):
            yield [_call_of(name, value)]
        elif not issubclass(value, BaseException) and not hasattr(value, "__members__"):
            yield from _uses_of_class(name, value)


def _check_text(name: str, module: str, use: list[_Link]) -> str:
    defaults: dict[str, str | None] = {}
    expression = module
    for link in use:
        arguments = []
        for parameter in link.parameters or ():
            variable = parameter.name if _is_name(parameter.name) else "argument"
            while variable in (*defaults, module.partition(".")[0]):
                variable += "_"
            defaults[variable] = guess(parameter, link.docstring)
            is_keyword = parameter.is_keyword_only and _is_name(parameter.name)
            arguments.append(f"{parameter.name}={variable}" if is_keyword else variable)
        expression += f".{link.name}" + f"({', '.join(arguments)})" * (link.parameters is not None)
    listed = ", ".join(f"{variable}={value or '...'}" for variable, value in defaults.items())
    lines = [f"def {name}({listed}):", f"    return {expression}"]
    if unknown := [variable for variable, value in defaults.items() if value is None]:
        lines = [f"# {line}" for line in [f"Give an example for: {', '.join(unknown)}", *lines]]
    elif not use[-1].is_declared:
        lines.insert(0, "# It declares no parameters, so one array is a guess.")
    return "\n".join(lines)


def starter_for(module: str) -> str:
    checks: dict[str, str] = {}
    for use in _uses_of(import_module(module)):
        name = "check_" + "_".join(link.name for link in use)
        while name in checks:
            name += "_"
        checks[name] = _check_text(name, module, use)
    if not checks:
        raise TargetError("it has no public function or class; name the module that has them")
    body = "\n\n\n".join(checks.values())
    needs = {"import numpy as np": r"=np\.", "import torch": r"=torch\."}
    imports = [line for line, pattern in needs.items() if re.search(pattern, body)]
    return _HEADING + "\n".join([*imports, f"import {module}"]) + f"\n\n\n{body}\n"
