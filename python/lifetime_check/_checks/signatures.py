"""Reads what a function declares about its parameters, without calling it."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator
from typing import NamedTuple


class Parameter(NamedTuple):
    name: str
    # Its type in any binding's words; empty where none is declared.
    declared: str
    is_keyword_only: bool = False


def _split(text: str) -> Iterator[str]:
    """The parts between the commas of a parameter list, up to the bracket that closes it."""
    depth, start = 0, 0
    for match in re.finditer(r"""'[^']*'|"[^"]*"|[][(){},]""", text):
        mark = match[0]
        if depth == 0 and mark in ",)":
            yield text[start : match.start()].strip()
            start = match.end()
            if mark == ")":
                return
        depth += (mark in "([{") - (mark in ")]}")


def _has_default(part: str) -> bool:
    while (shorter := re.sub(r"\[[^][]*\]|\([^()]*\)", "", part)) != part:
        part = shorter
    return "=" in part


def _required_in(text: str) -> list[Parameter] | None:
    """Reads `a: float`, as pybind11 and nanobind write it, and Cython's `double[:] a`."""
    parameters: list[Parameter] = []
    is_keyword_only = False
    # Square brackets after a comma, or before one, hold what is optional.
    for part in _split(re.sub(r"\[\s*,.*|,\s*\[.*|^\[.*", ")", text)):
        is_keyword_only = is_keyword_only or part.startswith("*")
        if part == "*args" and not parameters:
            return None
        if part in ("", "/", "...") or part.startswith("*") or _has_default(part):
            continue
        if typed := re.match(r"(\w+)\s*:\s*(.*)", part):
            parameters.append(Parameter(typed[1], typed[2], is_keyword_only))
        elif named := re.match(r"(.*?)(\w+)(?: not None| or None)?$", part):
            parameters.append(Parameter(named[2], named[1].strip(), is_keyword_only))
    return parameters


def _from_docstring(name: str, docstring: str) -> list[Parameter] | None:
    starts = re.finditer(rf"^\s*(?:\d+\. |def )?(?:\w+\.)*{re.escape(name)}\((.*)", docstring, re.M)
    overloads = (_required_in(start[1]) for start in starts)
    return next((found for found in overloads if found is not None), None)


def _from_signature(function: object) -> list[Parameter] | None:
    try:
        declared = inspect.signature(function).parameters.values()  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None
    if {parameter.name for parameter in declared} - {"self"} in ({"args"}, {"args", "kwargs"}):
        return None
    return [
        Parameter(one.name, "" if one.annotation is one.empty else str(one.annotation), is_keyword)
        for one in declared
        if one.default is one.empty and one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
        for is_keyword in [one.kind is one.KEYWORD_ONLY]
    ]


def docstring_of(function: object) -> str:
    docstring = getattr(function, "__doc__", "")
    return docstring if isinstance(docstring, str) else ""


def required_parameters(name: str, function: object) -> list[Parameter] | None:
    """Those without a default, less `self`. None if the function declares nothing."""
    docstring = docstring_of(function)
    found = _from_docstring(name, docstring.partition(">>>")[0])
    if found is None:
        found = _from_signature(function)
    if found is None:
        return None

    def described(parameter: Parameter) -> Parameter:
        # "a : ndarray" and "a (ndarray):" are the two usual ways to document one.
        line = re.search(
            rf"^\s*(?:\w+, )*{parameter.name}(?:, \w+)* (?:: |\()(.*)", docstring, re.M
        )
        return parameter._replace(declared=parameter.declared or (line[1] if line else ""))

    return [described(parameter) for parameter in found if parameter.name not in ("self", "cls")]
