"""Between source text and its nodes."""

from __future__ import annotations

import ast
import re

_STRING = re.compile(r'''"""[^"]*"""|"(?:\\.|[^"\\])*"|'((?:\\.|[^'\\])*)\'''')


def parsed(expression: str) -> ast.expr:
    return ast.parse(expression, mode="eval").body


def text_of(node: ast.AST) -> str:
    """With double quotes, as the helpers have them."""

    def requote(match: re.Match[str]) -> str:
        return f'"{match[1]}"' if match[1] and '"' not in match[1] else match[0]

    plain = ast.unparse(ast.fix_missing_locations(node))
    # Quotes nest in an f-string.
    nested = any(isinstance(inner, ast.JoinedStr) for inner in ast.walk(node))
    return plain if nested else _STRING.sub(requote, plain)


def root_of(node: ast.AST) -> str:
    """The variable whose attribute or item an assignment sets."""
    if isinstance(node, ast.Assign):
        return root_of(node.targets[0])
    if isinstance(node, (ast.Attribute, ast.Subscript)):
        return root_of(node.value)
    return node.id if isinstance(node, ast.Name) else ""
