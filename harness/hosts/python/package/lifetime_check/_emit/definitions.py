"""The top-level statements that a script may use, and the choice of those that it does."""

from __future__ import annotations

import ast
import re
import textwrap
from collections.abc import Iterable
from pathlib import Path

# Modules that written steps use, and the helpers do not.
_STEP_MODULES = ("contextlib", "ctypes", "time", "weakref")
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
    lines: set[str] = set()
    names_from: dict[str, list[str]] = {}
    for statement in statements:
        if statement.startswith("from "):
            origin, _, name = statement.partition(" import ")
            names_from.setdefault(origin, []).append(name)
        else:
            lines.update(statement.splitlines())
    merged = []
    for origin, names in sorted(names_from.items()):
        start, listed = f"{origin} import ", ", ".join(sorted(names))
        if len(start + listed) <= _WIDTH:
            merged.append(start + listed)
        else:
            indent = " " * (len(start) + 1)
            wrapped = textwrap.wrap(listed, _WIDTH - len(indent) - 1)
            merged.append(start + "(" + f"\n{indent}".join(wrapped) + ")")
    return sorted(lines) + merged


class Definitions:
    """By name, each after those that it needs. It starts with those of runtime/."""

    def __init__(self) -> None:
        self.texts = {name: f"import {name}" for name in _STEP_MODULES}
        for file in ("exchanging.py", "observing.py"):
            self._add_helpers(
                (Path(__file__).parent / "runtime" / file).read_text(encoding="utf-8")
            )
        self._standard = set(self.texts)

    def _add_helpers(self, source: str) -> None:
        for statement in ast.parse(source).body:
            for name in bound_names(statement) - self.texts.keys():
                if isinstance(statement, ast.Import):
                    self.texts[name] = f"import {name}"
                elif isinstance(statement, ast.ImportFrom):
                    self.texts[name] = f"from {statement.module} import {name}"
                else:
                    self.texts[name] = _without_annotations(statement, source.splitlines())

    def _needed_by(self, body: str) -> list[str]:
        needed: set[str] = set()
        pending = [body]
        while pending:
            found = (_free_names(pending.pop()) & self.texts.keys()) - needed
            needed |= found
            pending += [self.texts[name] for name in found]
        return [name for name in self.texts if name in needed]

    def preamble(self, body: str) -> str:
        """The imports and definitions that `body` needs, and no others."""
        needed = self._needed_by(body)
        imports = [name for name in needed if self.texts[name].startswith(("import ", "from "))]
        blocks = [
            "\n".join(_import_lines(self.texts[n] for n in imports if (n in self._standard) == own))
            for own in (True, False)
        ]
        follows_one_liner = False
        for text in (self.texts[name] for name in needed if name not in imports):
            if follows_one_liner and "\n" not in text:
                blocks[-1] += "\n" + text
            else:
                blocks.append(text)
            follows_one_liner = "\n" not in text
        return "\n\n".join(filter(None, blocks))
