"""Writes a starter checks file from what a module declares."""

from __future__ import annotations

import inspect
import keyword
import re
import textwrap
import types
from collections.abc import Iterator
from typing import Any, NamedTuple

from lifetime_check._checks.guesses import guess
from lifetime_check._checks.signatures import Parameter, docstring_of, required_parameters
from lifetime_check._confinement import run_confined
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
    return _Link(name, _UNDECLARED if parameters is None else parameters, docstring_of(function))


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
    return f"def {name}({listed}):\n    return {expression}"


def _imports_for(body: str, module: str) -> str:
    needs = {"import numpy as np": r"=np\.", "import torch": r"=torch\."}
    imports = [line for line, pattern in needs.items() if re.search(pattern, body)]
    return "\n".join([*imports, f"import {module}"])


def _works(check: str, module: str) -> bool:
    """A call that writes, connects or waits does not. One that crashes is worth a check."""
    names: dict[str, Any] = {}
    exec(_imports_for(check, module), names)

    def call() -> int:
        exec(check, names)
        names[check.removeprefix("def ").partition("(")[0]]()
        return 0

    return run_confined(call) <= 0


def starter_for(module: str) -> str:
    checks: dict[str, str] = {}
    for use in _uses_of(import_module(module)):
        name = "check_" + "_".join(link.name for link in use)
        while name in checks:
            name += "_"
        checks[name] = _check_text(name, module, use)
    if not checks:
        raise TargetError("it has no public function or class; name the module that has them")
    working = [text for text in checks.values() if _works(text, module)]
    if not working:
        raise TargetError(f"no guess at its {len(checks)} calls works; write checks, or tests")
    body = "\n\n\n".join(working)
    left_out = [name.removeprefix("check_") for name in checks if checks[name] not in working]
    note = textwrap.fill(f"No guess worked for: {', '.join(left_out)}", 98) if left_out else ""
    heading = _HEADING + textwrap.indent(note, "# ") + "\n" * bool(note)
    return f"{heading}{_imports_for(body, module)}\n\n\n{body}\n"
