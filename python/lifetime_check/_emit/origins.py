"""Finds where an adapter's objects come from: a public name, or a node of some file."""

from __future__ import annotations

import ast
import functools
import sys
import types
from pathlib import Path
from typing import Any

from lifetime_check._emit.finding import Inexpressible

Namespace = dict[str, Any]


def is_private(module_name: object) -> bool:
    """The adapter's file and this package, which a script cannot import."""
    return str(module_name).startswith("lifetime_check")


@functools.cache
def tree_of(file: str) -> ast.Module:
    try:
        return ast.parse(Path(file).read_bytes())
    except OSError:
        raise Inexpressible(f"the adapter uses a function of {file}, which has no source") from None


def is_literal(value: object) -> bool:
    if type(value) in (tuple, list, set) and isinstance(value, (tuple, list, set)):
        return all(map(is_literal, value))
    if type(value) is dict:
        return all(map(is_literal, value.items()))
    return value is None or type(value) in (bool, int, float, str, bytes)


def _fingerprint(code: types.CodeType) -> object:
    constants = [repr(value) for value in code.co_consts if not isinstance(value, types.CodeType)]
    # Qualified names are constants too before Python 3.11.
    plain = {constant for constant in constants if "<" not in constant and constant != "None"}
    return code.co_varnames, {*code.co_names, *code.co_freevars}, plain


def _lambda_code(node: ast.Lambda) -> types.CodeType:
    constants = compile(ast.Expression(node), "", "eval").co_consts
    return [value for value in constants if isinstance(value, types.CodeType)][-1]


def node_of(function: types.FunctionType) -> ast.Lambda | ast.FunctionDef:
    code = function.__code__
    found: list[ast.Lambda | ast.FunctionDef] = []
    for node in ast.walk(tree_of(code.co_filename)):
        if isinstance(node, (ast.Lambda, ast.FunctionDef)) and node.lineno == code.co_firstlineno:
            found += [node] if getattr(node, "name", "<lambda>") == code.co_name else []
    if len(found) > 1:
        found = [
            node
            for node in found
            if isinstance(node, ast.Lambda)
            and _fingerprint(_lambda_code(node)) == _fingerprint(code)
        ]
    if len(set(map(ast.dump, found))) != 1:
        place = f"{Path(code.co_filename).name}:{code.co_firstlineno}"
        raise Inexpressible(f"the source of the function at {place} cannot be singled out")
    return found[0]


def _value_of(node: ast.AST, namespace: Namespace) -> object:
    """What a dotted name that starts at a module stands for; None for any other node."""
    if isinstance(node, ast.Name):
        module = namespace.get(node.id)
        return module if isinstance(module, types.ModuleType) else None
    owner = _value_of(node.value, namespace) if isinstance(node, ast.Attribute) else None
    if isinstance(node, ast.Attribute) and isinstance(owner, (types.ModuleType, type)):
        return getattr(owner, node.attr, None)
    return None


def spelling_in(namespace: Namespace, value: object) -> ast.Attribute | None:
    """The dotted name by which a file refers to the value."""
    for node in ast.walk(tree_of(namespace["__file__"])):
        if isinstance(node, ast.Attribute) and _value_of(node, namespace) is value:
            return node
    return None


def public_name(value: object) -> tuple[str, str] | None:
    """The module and attribute that a user would most likely import the value by."""
    name = str(getattr(value, "__name__", ""))
    home = str(getattr(value, "__module__", "")).partition(".")[0]
    places = [
        (module_name, attribute)
        for module_name, module in list(sys.modules.items())
        if not is_private(module_name) and module_name != "__main__"
        for attribute in (name, f"_{name}")
        if isinstance(module, types.ModuleType) and module.__dict__.get(attribute) is value
    ]

    def distance(place: tuple[str, str]) -> tuple[bool, int, int]:
        dotted = "." + ".".join(place)
        return place[0].partition(".")[0] != home, dotted.count("._"), len(dotted)

    return min(places, key=distance, default=None)
