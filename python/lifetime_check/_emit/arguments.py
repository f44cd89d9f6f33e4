"""Writes the function that a script calls, and the expressions of its arguments."""

from __future__ import annotations

import ast
import importlib.util
from pathlib import Path
from typing import NamedTuple

from lifetime_check import _targets
from lifetime_check._checks.buffers import OwningExample, ViewExample
from lifetime_check._checks.check import Check
from lifetime_check._checks.dense import NumpyExample, TorchExample
from lifetime_check._checks.example import Example
from lifetime_check._emit.finding import Finding, Inexpressible, Tensor
from lifetime_check._emit.lending import reach


class Callee(NamedTuple):
    # What defines or imports it.
    source: str
    name: str
    # For each of the finding's tensors: by parameter, an expression that makes a new argument.
    arguments: list[dict[str, str]]
    # The same for the defaults that are passed as they are.
    plain: dict[str, str]


def _numpy_variant(example: NumpyExample, change: str, given: str) -> str:
    form = example.form_for(change)
    by_change = {
        "": f'{given}.copy("K")',
        "not-contiguous": f"{given}.repeat(2, axis=-1)[..., ::2]",
        "column-major": f'{given}.copy("F")',
        "read-only": f"numpy.broadcast_to({given}.copy(), {form.shape})",
        "other-values": f"numpy.flip({given}) + 1",
        "text": f'numpy.full({form.shape}, "x", "U2")',
    }
    return by_change.get(change, f'numpy.resize({given}, {form.shape}).astype("{form.dtype}")')


def _torch_variant(example: TorchExample, change: str, given: str) -> str:
    form = example.form_for(change)
    by_change = {
        "": f"copy.deepcopy({given})",
        "not-contiguous": f"{given}.repeat_interleave(2, -1)[..., ::2]",
        "column-major": f"{given}.mT.contiguous().mT",
        "other-values": f"{given} + 1",
    }
    return by_change.get(change, f"torch.ones({form.shape}, dtype={form.dtype})")


def _variant(example: Example, change: str, given: str) -> str:
    if isinstance(example, NumpyExample):
        return _numpy_variant(example, change, given)
    if isinstance(example, TorchExample):
        return _torch_variant(example, change, given)
    if change:
        raise Inexpressible("a script varies only NumPy arrays and PyTorch tensors")
    if isinstance(example, ViewExample):
        return f"memoryview(bytearray({given})).cast({given}.format, {given}.shape)"
    if isinstance(example, OwningExample):
        return f"{given}[:1] + {given}[1:]"
    return f"copy.deepcopy({given})"


def _source_for(file: str, name: str) -> str:
    """The checks file without its other checks, and without what it does as a program."""
    source = importlib.util.decode_source(Path(file).read_bytes())
    tree = ast.parse(source)
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} | {name}
    lines = dict(enumerate(source.split("\n"), 1))
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and node.name.startswith("check_"):
            first = min([node.lineno, *(part.lineno for part in node.decorator_list)])
            is_left_out = node.name not in used
        else:
            first = node.lineno
            is_left_out = isinstance(node, ast.If) and "__main__" in ast.unparse(node.test)
        for number in range(first, (node.end_lineno or first) + 1) if is_left_out else ():
            del lines[number]
    text = "\n".join(lines.values()).strip()
    while "\n\n\n\n" in text:
        text = text.replace("\n\n\n\n", "\n\n\n")
    return text


def _callee_of_check(finding: Finding, check: Check) -> Callee:
    given = {name: f'default_of({finding.function}, "{name}")' for name in check.defaults}
    arguments = []
    # A step that names another tensor lends the examples.
    for changes in [finding.changes] + [{}] * (len(finding.tensors) - 1):
        examples = check.examples.items()
        arguments.append(
            {name: _variant(kind, changes.get(name, ""), given[name]) for name, kind in examples}
        )
    plain = {name: text for name, text in given.items() if name not in check.examples}
    source = _source_for(finding.target[1], finding.function)
    return Callee(source, finding.function, arguments, plain)


def _array_like(tensor: Tensor) -> str:
    if any(stride < 0 for stride in tensor.strides):
        raise Inexpressible("a script gives a function no negative strides")
    strides = tuple(stride * tensor.item_size for stride in tensor.strides)
    memory = f'numpy.ones({reach(tensor)[1] // tensor.item_size}, "{tensor.dtype_name}")'
    return f"numpy.lib.stride_tricks.as_strided({memory}, {tuple(tensor.shape)}, {strides})"


def callee_of(finding: Finding) -> Callee:
    kind, subject, via, _ = finding.target
    adapter = _targets.load(*finding.target)
    if kind == "file":
        (check,) = (entry.call for entry in adapter.entries if entry.function == finding.function)
        assert isinstance(check, Check)
        return _callee_of_check(finding, check)
    module, _, function = subject.partition(":")
    argument = f"{via}.from_dlpack(argument)" if via else "argument"
    imports = "".join(f"import {name}\n" for name in sorted({module, via} - {""}))
    source = f"{imports}\n\ndef check(argument):\n    return {module}.{function}({argument})"
    arguments = [{"argument": _array_like(tensor)} for tensor in finding.tensors]
    return Callee(source, "check", arguments, {})
