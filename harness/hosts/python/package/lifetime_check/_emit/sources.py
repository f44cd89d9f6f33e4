"""Turns calls of an adapter's functions into source, and defines what that source refers to."""

from __future__ import annotations

import ast
import copy
import functools
import inspect
import re
import types
from collections.abc import Iterable
from typing import Any

from lifetime_check._adapter import _export_by_dlpack
from lifetime_check._buffers import buffer_dtype
from lifetime_check._emit import origins
from lifetime_check._emit.definitions import (
    Definitions,
    bound_names,
    local_names,
    strip_annotations,
)
from lifetime_check._emit.finding import Inexpressible
from lifetime_check._emit.origins import Namespace
from lifetime_check._emit.syntax import Keywords, call_node, parsed, root_of, text_of


def _is_private_function(value: object) -> bool:
    return inspect.isfunction(value) and origins.is_private(value.__globals__.get("__name__"))


class _Relocation(ast.NodeTransformer):
    """Rewrites a copy of a node so that it means the same in the script as in its file."""

    def __init__(self, sources: Sources, namespace: Namespace, closure: Namespace) -> None:
        self._sources = sources
        self._namespace = namespace
        self._closure = closure
        self._locals: set[str] = set()
        self.arguments: Keywords = {}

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
            return self._sources.expression(self._closure[node.id], node.id)
        if node.id in self._namespace:
            return ast.Name(self._sources.define_global(self._namespace, node.id), node.ctx)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        function = self._value(node.func)
        if function is buffer_dtype and self._sources.buffer_dtype:
            return ast.Constant(self._sources.buffer_dtype)
        spread = [self._value(word.value) for word in node.keywords if word.arg is None]
        is_closed_over = isinstance(node.func, ast.Name) and node.func.id in self._closure
        if (
            function is not None
            and is_closed_over
            and all(spread_ is not None for spread_ in spread)
        ):
            keywords = {word.arg: self.visit(word.value) for word in node.keywords if word.arg}
            for words in spread:
                assert isinstance(words, dict)
                keywords |= {name: self._sources.expression(words[name], name) for name in words}
            return self._sources.apply(function, list(map(self.visit, node.args)), keywords)
        self.generic_visit(node)
        if ast.unparse(node.func) == "getattr" and len(node.args) == 2:
            owner, name = node.args
            if isinstance(name, ast.Constant) and str(name.value).isidentifier():
                return ast.Attribute(owner, str(name.value), ast.Load())
        return node

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        """An inlined argument may decide the choice."""
        test = self.visit(node.test)
        if isinstance(test, ast.Compare) and [type(op) for op in test.ops] == [ast.Eq]:
            left, right = test.left, test.comparators[0]
            if isinstance(left, ast.Constant) and isinstance(right, ast.Constant):
                chosen: ast.AST = self.visit(
                    node.body if left.value == right.value else node.orelse
                )
                return chosen
        return ast.IfExp(test, self.visit(node.body), self.visit(node.orelse))

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        strip_annotations(node)
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        if node.value is None:
            return self.generic_visit(node)
        return ast.Assign([self.visit(node.target)], self.visit(node.value))


class Sources:
    def __init__(self, definitions: Definitions, adapter: Namespace, taken: Iterable[str]) -> None:
        """`adapter` holds the globals of the adapter's file, if there is one."""
        self._texts = definitions.texts
        self._adapter = adapter
        self._taken = {*taken, *self._texts}
        self._names: dict[tuple[int, str], str] = {}
        # What `buffer_dtype` would answer, where that is known beforehand.
        self.buffer_dtype = ""

    def call(self, function: object, *arguments: str, **keywords: object) -> str:
        """The source of a call. The arguments are source, and the keywords values."""
        values = {name: parsed(repr(value)) for name, value in keywords.items()}
        return text_of(self.apply(function, list(map(parsed, arguments)), values))

    def name(self, value: object, wish: str) -> str:
        return text_of(self.expression(value, wish))

    def apply(self, function: Any, arguments: list[ast.expr], keywords: Keywords) -> ast.expr:
        if function is _export_by_dlpack:
            return call_node(ast.Attribute(arguments[0], "__dlpack__", ast.Load()), [], keywords)
        if isinstance(function, functools.partial):
            first = [self.expression(value, "argument") for value in function.args]
            given = {name: self.expression(v, name) for name, v in function.keywords.items()}
            return self.apply(function.func, first + arguments, given | keywords)
        if _is_private_function(function) and not keywords:
            inlined = self._inlined(function, arguments)
            if inlined is not None:
                return inlined
        return call_node(self.expression(function, "call"), arguments, keywords)

    def _relocation(self, function: types.FunctionType) -> _Relocation:
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        closure = dict(zip(function.__code__.co_freevars, cells))
        return _Relocation(self, function.__globals__, closure)

    def _inlined(self, function: types.FunctionType, arguments: list[ast.expr]) -> ast.expr | None:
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
        result: ast.expr = relocation.of(body)
        return result

    def _claim(self, owner: object, wish: str) -> tuple[str, bool]:
        """A name of the script's for something, and whether it is yet to be defined."""
        if (id(owner), wish) in self._names:
            return self._names[id(owner), wish], False
        name = wish
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        self._names[id(owner), wish] = name
        return name, True

    def _module(self, module_name: str, wish: str) -> str:
        """Imports a module by the name `wish`, which may be that of its package."""
        is_package = wish == module_name.partition(".")[0]
        statement = f"import {module_name}" if is_package else f"import {module_name} as {wish}"
        known = self._texts.get(wish, "").splitlines()
        if known and all(re.fullmatch(rf"import {wish}(\.[\w.]+)?", line) for line in known):
            if is_package:
                self._texts[wish] = "\n".join({*known, statement})
                return wish
        elif known == [statement]:
            return wish
        name, is_new = self._claim(None, wish)
        if not is_new:
            return self._module(module_name, wish + "_")
        self._texts[name] = statement if name == wish else f"import {module_name} as {name}"
        return name

    def expression(self, value: Any, wish: str) -> ast.expr:
        """`wish` names the definition, if the value needs one."""
        if isinstance(value, types.ModuleType):
            self._module(value.__name__, value.__name__.partition(".")[0])
            return parsed(value.__name__)
        if origins.is_literal(value) and not isinstance(value, (list, dict, set)):
            return parsed(repr(value))
        home = value.__globals__ if _is_private_function(value) else self._adapter
        for name, candidate in home.items():
            if candidate is value:
                return parsed(self.define_global(home, name))
        if origins.is_literal(value):
            name, _ = self._claim(value, wish)
            self._texts[name] = f"{name} = {text_of(parsed(repr(value)))}"
            return parsed(name)
        if _is_private_function(value):
            return parsed(self._define_function(value, wish))
        if inspect.ismethod(value):
            return ast.Attribute(self.expression(value.__self__, wish), value.__name__, ast.Load())
        spelling = origins.spelling_in(self._adapter, value) if self._adapter else None
        if spelling is not None:
            spelled: ast.expr = _Relocation(self, self._adapter, {}).of(spelling)
            return spelled
        return self._imported(value)

    def _imported(self, value: object) -> ast.expr:
        place = origins.public_name(value)
        if place is None:
            what = getattr(value, "__qualname__", f"a {type(value).__name__}")
            raise Inexpressible(f"the adapter uses {what}, which has no importable name or source")
        self._module(place[0], place[0].partition(".")[0])
        return parsed(".".join(place))

    def _define_function(self, function: types.FunctionType, wish: str) -> str:
        node = origins.node_of(function)
        name, is_new = self._claim(function, wish if isinstance(node, ast.Lambda) else node.name)
        if is_new:
            moved = self._relocation(function).of(node)
            if isinstance(node, ast.Lambda):
                self._texts[name] = (
                    f"def {name}({text_of(moved.args)}):\n    return {text_of(moved.body)}"
                )
            else:
                moved.name = name
                self._texts[name] = text_of(moved)
        return name

    def define_global(self, namespace: Namespace, wish: str) -> str:
        """Defines a global of the adapter's file or of this package, and returns its new name."""
        value, tree = namespace[wish], origins.tree_of(namespace["__file__"])
        if isinstance(value, types.ModuleType) and not origins.is_private(value.__name__):
            imports = (node for node in ast.walk(tree) if isinstance(node, ast.Import))
            for alias in (alias for node in imports for alias in node.names):
                if not alias.asname and alias.name.startswith(f"{wish}."):
                    self._module(alias.name, wish)
            return self._module(value.__name__, wish)
        if _is_private_function(value) and value.__globals__ is not namespace:
            return self.name(value, wish)
        name, is_new = self._claim(namespace, wish)
        if is_new:
            self._texts[name] = self._definition(namespace, wish, name)
        return name

    def _definition(self, namespace: Namespace, original: str, name: str) -> str:
        value, tree = namespace[original], origins.tree_of(namespace["__file__"])
        if origins.is_literal(value):
            return f"{name} = {text_of(parsed(repr(value)))}"
        place = origins.public_name(value)
        if place is not None:
            return f"from {place[0]} import {place[1]}" + (
                f" as {name}" if name != place[1] else ""
            )
        kinds = (ast.FunctionDef, ast.ClassDef, ast.Assign, ast.AnnAssign)
        statements = [s for s in tree.body if original in bound_names(s) or root_of(s) == original]
        if not statements or not all(isinstance(statement, kinds) for statement in statements):
            if _is_private_function(value):
                return f"{name} = {self._define_function(value, name)}"
            raise Inexpressible(
                f"the adapter's `{original}` has no importable name or plain source"
            )
        moved = [_Relocation(self, namespace, {}).of(statement) for statement in statements]
        for statement in moved:
            if isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
                statement.name = name
        return "\n".join(map(text_of, moved))
