"""Turns calls of an adapter's functions into source, and defines what that source refers to."""

from __future__ import annotations

import ast
import copy
import functools
import inspect
import types
from collections.abc import Callable, Iterable
from typing import Any

from lifetime_check._adapter import _export_by_dlpack
from lifetime_check._buffers import buffer_dtype
from lifetime_check._emit import origins
from lifetime_check._emit.definitions import bound_names, helpers, local_names, strip_annotations
from lifetime_check._emit.finding import Inexpressible
from lifetime_check._emit.origins import Namespace
from lifetime_check._emit.syntax import parsed, root_of, text_of


def _import_as(original: str, name: str) -> str:
    return f"import {original}" if name == original else f"import {original} as {name}"


def _assignment(name: str, literal: object) -> str:
    return f"{name} = {text_of(parsed(repr(literal)))}"


def _is_private_function(value: object) -> bool:
    return inspect.isfunction(value) and origins.is_private(value.__globals__.get("__name__"))


class _Relocation(ast.NodeTransformer):
    """Rewrites a copy of a node so that it means the same in the script as in its file."""

    def __init__(self, sources: Sources, namespace: Namespace, closure: Namespace) -> None:
        self._sources = sources
        self._namespace = namespace
        self._closure = closure
        self._locals: set[str] = set()
        self.arguments: dict[str, ast.expr] = {}

    def of(self, node: ast.AST) -> Any:
        self._locals = local_names(node)
        return self.visit(copy.deepcopy(node))

    def _value(self, node: ast.AST) -> object:
        if not isinstance(node, ast.Name) or node.id in self._locals or node.id in self.arguments:
            return None
        return self._closure.get(node.id, self._namespace.get(node.id))

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in self._locals:
            return node
        if node.id in self.arguments:
            return self.arguments[node.id]
        if node.id in self._closure:
            return parsed(self._sources.name(self._closure[node.id], node.id))
        if node.id in self._namespace:
            return ast.Name(self._sources.define_global(self._namespace, node.id), node.ctx)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        function = self._value(node.func)
        if function is buffer_dtype and self._sources.buffer_dtype:
            return ast.Constant(self._sources.buffer_dtype)
        spread: list[Any] = [self._value(word.value) for word in node.keywords if not word.arg]
        is_closed_over = isinstance(node.func, ast.Name) and node.func.id in self._closure
        is_plain = None not in spread and ast.Starred not in map(type, node.args)
        if function is not None and is_closed_over and is_plain:
            keywords = {w.arg: text_of(self.visit(w.value)) for w in node.keywords if w.arg}
            for values in spread:
                keywords |= self._sources.names(values)
            arguments = [text_of(self.visit(argument)) for argument in node.args]
            return parsed(self._sources.apply(function, arguments, keywords))
        self.generic_visit(node)
        if ast.unparse(node.func) == "getattr" and len(node.args) == 2:
            owner, name = node.args
            if isinstance(name, ast.Constant) and str(name.value).isidentifier():
                return ast.Attribute(owner, str(name.value), ast.Load())
        return node

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        """An inlined argument may decide the choice."""
        test = self.visit(node.test)
        if isinstance(test, ast.Compare) and [type(op) for op in test.ops] == [ast.Eq]:
            left, right = test.left, test.comparators[0]
            if isinstance(left, ast.Constant) and isinstance(right, ast.Constant):
                return self.visit(node.body if left.value == right.value else node.orelse)
        return ast.IfExp(test, self.visit(node.body), self.visit(node.orelse))

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        strip_annotations(node)
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        if node.value is None:
            return self.generic_visit(node)
        return ast.Assign([self.visit(node.target)], self.visit(node.value))


class Sources:
    def __init__(self, adapter: Namespace, taken: Iterable[str]) -> None:
        """`adapter` holds the globals of the adapter's file, if there is one."""
        self._adapter = adapter
        # The script's possible definitions by name, each after those that it needs.
        self.texts = dict(helpers())
        # What each name stands for. A helper's text does, so that a standard import is shared.
        self._owners: dict[str, object] = {**dict.fromkeys(taken), **self.texts}
        # What `buffer_dtype` would answer, where that is known beforehand.
        self.buffer_dtype = ""

    def call(self, function: Any, *arguments: str, **keywords: object) -> str:
        """The source of a call. The arguments are source, and the keywords values."""
        return self.apply(function, list(arguments), self.names(keywords))

    def names(self, values: Namespace) -> dict[str, str]:
        return {wish: self.name(value, wish) for wish, value in values.items()}

    def apply(self, function: Any, arguments: list[str], keywords: dict[str, str]) -> str:
        if isinstance(function, functools.partial):
            first = [self.name(value, "argument") for value in function.args]
            given = self.names(function.keywords) | keywords
            return self.apply(function.func, first + arguments, given)
        if _is_private_function(function) and not keywords:
            inlined = self._inlined(function, list(map(parsed, arguments)))
            if inlined is not None:
                return text_of(inlined)
        if function is _export_by_dlpack:
            callee, arguments = f"{arguments[0]}.__dlpack__", []
        else:
            callee = self.name(function, "call")
        words = [*arguments, *(f"{name}={value}" for name, value in keywords.items())]
        return text_of(parsed(f"{callee}({', '.join(words)})"))

    def _relocation(self, function: types.FunctionType) -> _Relocation:
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        closure = dict(zip(function.__code__.co_freevars, cells))
        return _Relocation(self, function.__globals__, closure)

    def _inlined(self, function: types.FunctionType, arguments: list[ast.expr]) -> Any:
        """The body of a lambda or of a one-line closure, with the arguments in place."""
        if function.__name__ != "<lambda>" and not function.__closure__:
            return None
        node = origins.node_of(function)
        if isinstance(node, ast.Lambda):
            body = node.body
        elif isinstance(node.body[0], ast.Return) and node.body[0].value:
            body = node.body[0].value
        else:
            return None
        names = [parameter.arg for parameter in node.args.args]
        if len(names) != len(arguments) or len(inspect.signature(function).parameters) > len(names):
            return None
        uses = [inner.id for inner in ast.walk(body) if isinstance(inner, ast.Name)]
        for name, argument in zip(names, arguments):
            # A call has to be made exactly once.
            if uses.count(name) != 1 and any(isinstance(n, ast.Call) for n in ast.walk(argument)):
                return None
        relocation = self._relocation(function)
        relocation.arguments = dict(zip(names, arguments))
        return relocation.of(body)

    def _define(self, owner: object, wish: str, write: Callable[[str], str]) -> str:
        """The script's name for `owner`. The first time, `write` defines it by that name."""
        name = wish
        while self._owners.get(name, owner) != owner:
            name += "_"
        if name not in self._owners:
            self._owners[name] = owner
            self.texts[name] = write(name)
        return name

    def _import(self, module: str, wish: str) -> str:
        return self._define(f"import {module}", wish, lambda name: _import_as(module, name))

    def _dotted(self, module: str) -> str:
        """Imports a module, to be reached through its package."""
        package, dot, rest = module.partition(".")
        name = self._import(package, package)
        self.texts[name] += f"\nimport {module}" if rest else ""
        return name + dot + rest

    def name(self, value: Any, wish: str) -> str:
        """The source of a value. `wish` names its definition, if it needs one."""
        if isinstance(value, types.ModuleType):
            return self._dotted(value.__name__)
        if origins.is_literal(value) and not isinstance(value, (list, dict, set)):
            return repr(value)
        home = value.__globals__ if _is_private_function(value) else self._adapter
        for name, candidate in home.items():
            if candidate is value:
                return self.define_global(home, name)
        if origins.is_literal(value):
            return self._define(id(value), wish, lambda name: _assignment(name, value))
        if _is_private_function(value):
            wish = wish if value.__name__ == "<lambda>" else value.__name__
            return self._define(value, wish, lambda name: self._function(value, name))
        if inspect.ismethod(value):
            return f"{self.name(value.__self__, wish)}.{value.__name__}"
        spelling = origins.spelling_in(self._adapter, value) if self._adapter else None
        if spelling is not None:
            return text_of(_Relocation(self, self._adapter, {}).of(spelling))
        place = origins.public_name(value)
        if place is None:
            what = getattr(value, "__qualname__", f"a {type(value).__name__}")
            raise Inexpressible(f"the adapter uses {what}, which has no importable name or source")
        return f"{self._dotted(place[0])}.{place[1]}"

    def _function(self, function: types.FunctionType, name: str) -> str:
        moved = self._relocation(function).of(origins.node_of(function))
        if isinstance(moved, ast.Lambda):
            return f"def {name}({text_of(moved.args)}):\n    return {text_of(moved.body)}"
        moved.name = name
        return text_of(moved)

    def define_global(self, namespace: Namespace, wish: str) -> str:
        """Defines a global of the adapter's file or of this package, and returns its new name."""
        value, file = namespace[wish], namespace["__file__"]
        if isinstance(value, types.ModuleType) and not origins.is_private(value.__name__):
            for node in ast.walk(origins.tree_of(file)):
                for alias in node.names if isinstance(node, ast.Import) else ():
                    if not alias.asname and alias.name.startswith(f"{wish}."):
                        self._dotted(alias.name)
            return self._import(value.__name__, wish)
        if _is_private_function(value) and value.__globals__ is not namespace:
            return self.name(value, wish)
        return self._define((file, wish), wish, lambda name: self._global(namespace, wish, name))

    def _global(self, namespace: Namespace, original: str, name: str) -> str:
        value, tree = namespace[original], origins.tree_of(namespace["__file__"])
        if origins.is_literal(value):
            return _assignment(name, value)
        place = origins.public_name(value)
        if place is not None:
            return f"from {place[0]} {_import_as(place[1], name)}"
        kinds = (ast.FunctionDef, ast.ClassDef, ast.Assign, ast.AnnAssign)
        statements = [s for s in tree.body if original in bound_names(s) or root_of(s) == original]
        if not statements or not all(isinstance(statement, kinds) for statement in statements):
            if _is_private_function(value):
                return self._function(value, name)
            raise Inexpressible(
                f"the adapter's `{original}` has no importable name or plain source"
            )
        moved = [_Relocation(self, namespace, {}).of(statement) for statement in statements]
        for statement in moved:
            if isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
                statement.name = name
        return "\n".join(map(text_of, moved))
