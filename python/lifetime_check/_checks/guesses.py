"""Guesses an argument from a parameter's declared type, or else from its name."""

from __future__ import annotations

import importlib.util
import re

from lifetime_check._checks.signatures import Parameter

_ARRAY = r"ndarray|array|tensor|buffer|memoryview|matrix|\[\s*:"
_DTYPES = {
    r"\b(?:u?int|float|complex)\d+": "",
    r"unsigned char": "uint8",
    r"double": "float64",
    r"\bfloat\s*\[": "float32",
    r"\bint\s*\[": "int32",
    r"\blong\b": "int64",
    r"\bbool": "bool",
}
_BY_TYPE = {
    r"callable|function": "lambda *arguments: None",
    r"list|sequence|iterable": "[1, 2, 3]",
    r"tuple": "(2, 2)",
    r"dict|mapping": "{}",
    r"bool|bint": "True",
    r"bytes": 'b"12345678"',
    r"\bstr\b|string": '"text"',
    r"float|double": "0.5",
    r"int\b|int\d|index|size_t|long": "2",
}
_BY_NAME = {
    r"axis|dim": "0",
    r"[ijkn]|n_.*|num.*|.*(size|count|index|length|width|height)|rows|cols|columns": "2",
    r"alpha|beta|gamma|sigma|scale|factor|value|threshold|eps.*|tol.*": "0.5",
    r".*(name|text|label|key|mode)": '"text"',
    r"shape": "(2, 2)",
    r"callback|func|function|fn": "lambda *arguments: None",
}


def _shape_for(declared: str, docstring: str) -> tuple[int, ...]:
    axes = re.search(r"shape=\(([^)]*)\)|\[((?:\s*(?:[mn]|\d+|:[:\d]*)\s*,?)+)\]", declared)
    if axes:
        extents = [extent.strip() for extent in (axes[1] or axes[2] or "").split(",")]
        return tuple(int(extent) if extent.isdigit() else 8 for extent in extents if extent)
    is_flat = not re.search(r"2-?d\b|two-dim|matrix|image", f"{declared} {docstring}", re.I)
    return (8,) if is_flat else (8, 8)


def _array_for(declared: str, docstring: str) -> str:
    matches = ((re.search(pattern, declared), dtype) for pattern, dtype in _DTYPES.items())
    dtype = next((dtype or match[0] for match, dtype in matches if match), "")
    shape = _shape_for(declared, docstring)
    if "torch" in declared:
        return f"torch.ones({shape}, dtype=torch.{dtype or 'float32'})"
    if importlib.util.find_spec("numpy") is None:
        return "memoryview(bytearray(64))"
    return f'np.ones({shape}, "{dtype or "float64"}")'


def guess(parameter: Parameter, docstring: str) -> str | None:
    """An expression; None for a type that nothing is known of."""
    declared = parameter.declared.lower()
    is_container = re.match(r"[\w.]*(callable|list|sequence|tuple|dict)", declared)
    if re.search(_ARRAY, declared) and not is_container:
        return _array_for(declared, docstring)
    for pattern, value in _BY_TYPE.items():
        if re.search(pattern, declared):
            return value
    if declared and not re.search(r"object|any", declared):
        return None
    names = (value for pattern, value in _BY_NAME.items() if re.fullmatch(pattern, parameter.name))
    return next(names, None) or _array_for("", docstring)
