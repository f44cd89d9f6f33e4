"""The top-level statements that a script may use, and the choice of those that it does."""

from __future__ import annotations

import ast
import functools
import itertools
import re
import textwrap
from collections.abc import Iterable
from pathlib import Path

# Modules that written steps use, and the helpers do not.
_STEP_MODULES = ("contextlib", "time", "weakref")
_WIDTH = 100


def bound_names(node: ast.AST) -> set[str]:
    """What a statement binds in its own scope."""
    if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
        return {node.name}
    if isinstance(node, (ast.Import, ast.ImportFrom)):
        return {alias.asname or alias.name.partition(".")[0] for alias in node.names}
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Store) else set()
    return set().union(*map(bound_names, ast.iter_child_nodes(node)))


def local_names(node: ast.AST) -> set[str]:
    """What is bound in any function within the node."""
    names: set[str] = set()
    shared: set[str] = set()
    for inner in ast.walk(node):
        if isinstance(inner, ast.FunctionDef):
            names.update(*map(bound_names, inner.body))
        elif isinstance(inner, ast.comprehension):
            names |= bound_names(inner.target)
        elif isinstance(inner, ast.arg):
            names.add(inner.arg)
        elif isinstance(inner, ast.ExceptHandler) and inner.name:
            names.add(inner.name)
        elif isinstance(inner, ast.Global):
            shared.update(inner.names)
    return names - shared


def _free_names(text: str) -> set[str]:
    names: set[str] = set()
    for statement in ast.parse(text).body:
        used = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
        names |= used - local_names(statement)
    return names


def strip_annotations(node: ast.FunctionDef) -> None:
    node.returns = None
    for argument in ast.walk(node.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None


def _without_annotations(statement: ast.stmt, file_lines: list[str]) -> str:
    lines = dict(enumerate(file_lines, 1))
    for node in ast.walk(statement):
        if isinstance(node, ast.FunctionDef):
            strip_annotations(node)
            signature = ast.unparse(node.args).replace("'", '"')
            lines[node.lineno] = f"{' ' * node.col_offset}def {node.name}({signature}):"
        elif isinstance(node, ast.AnnAssign):
            lines[node.lineno] = re.sub(r": .*? = ", " = ", lines[node.lineno], count=1)
    last = statement.end_lineno or statement.lineno
    return "\n".join(lines[number] for number in range(statement.lineno, last + 1))


def _import_lines(statements: Iterable[str]) -> list[str]:
    lines = sorted({line for statement in statements for line in statement.splitlines()})
    merged = [line for line in lines if line.startswith("import ")]
    parts = [line.split(" import ") for line in lines if line.startswith("from ")]
    for origin, group in itertools.groupby(parts, key=lambda pair: pair[0]):
        start, listed = f"{origin} import ", ", ".join(name for _, name in group)
        if len(start + listed) > _WIDTH:
            indent = " " * (len(start) + 1)
            listed = "(" + f"\n{indent}".join(textwrap.wrap(listed, _WIDTH - len(indent) - 1)) + ")"
        merged.append(start + listed)
    return merged


@functools.cache
def helpers() -> dict[str, str]:
    """The definitions of runtime.py by name, each after those that it needs."""
    texts = {name: f"import {name}" for name in _STEP_MODULES}
    source = Path(__file__).with_name("runtime.py").read_text(encoding="utf-8")
    for statement in ast.parse(source).body:
        for name in bound_names(statement):
            if isinstance(statement, ast.Import):
                texts[name] = f"import {name}"
            elif isinstance(statement, ast.ImportFrom):
                texts[name] = f"from {statement.module} import {name}"
            else:
                texts[name] = _without_annotations(statement, source.splitlines())
    return texts


def preamble(texts: dict[str, str], body: str) -> str:
    """Those of the definitions `texts` that `body` needs."""
    needed: set[str] = set()
    pending = [body]
    while pending:
        found = (_free_names(pending.pop()) & texts.keys()) - needed
        needed |= found
        pending += [texts[name] for name in found]
    imports = {name for name in needed if texts[name].startswith(("import ", "from "))}
    groups = imports & helpers().keys(), imports - helpers().keys()
    blocks = ["\n".join(_import_lines(texts[name] for name in group)) for group in groups]
    follows_one_liner = False
    for text in (texts[name] for name in texts if name in needed - imports):
        if follows_one_liner and "\n" not in text:
            blocks[-1] += "\n" + text
        else:
            blocks.append(text)
        follows_one_liner = "\n" not in text
    return "\n\n".join(filter(None, blocks))
