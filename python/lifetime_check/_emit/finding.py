"""The finding to reproduce, as tools/cli/emit.cpp describes it."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

_Key = TypeVar("_Key")
_Row = TypeVar("_Row")


class Inexpressible(Exception):
    """No script can show the finding; the message says why."""


def row_of(table: Mapping[_Key, _Row], key: _Key, what: str) -> _Row:
    if key not in table:
        raise Inexpressible(f"scripts do not cover {what}")
    return table[key]


class Tensor(NamedTuple):
    dtype_name: str
    dtype: dict[str, int]
    shape: list[int]
    strides: list[int]
    byte_offset: int
    misalignment: int
    device: int
    major_version: int
    null_strides: bool
    null_data: bool
    null_deleter: bool
    read_only: bool

    @property
    def item_size(self) -> int:
        return max(1, (self.dtype["bits"] * self.dtype["lanes"] + 7) // 8)


class ParsedStep(NamedTuple):
    verb: str
    manner: str
    # The holders, as the script's variables; empty where the step has none.
    result: str
    subject: str
    call: str
    tensor: int


class Finding(NamedTuple):
    target: list[str]
    steps: list[ParsedStep]
    # The first is the case's own.
    tensors: list[Tensor]
    # For a check, in place of that: the change to each parameter.
    changes: dict[str, str]
    clause: str
    fields: list[str]
    at_step: int
    in_loop: bool
    importer: str
    exporter: str
    function: str
    # These are only for the heading.
    case: str
    rule: str
    detail: str

    @property
    def verbs(self) -> list[str]:
        return [step.verb for step in self.steps]


def variable_for(holder: str) -> str:
    """A name that is no keyword, and hides no helper."""
    return holder if re.fullmatch(r"([a-z]\d*)?", holder) else "held_" + re.sub(r"\W", "_", holder)


def _read_step(words: str) -> ParsedStep:
    verb, manner, result, subject, call, failing_allocation, tensor = words.split(" ")
    if int(failing_allocation):
        raise Inexpressible("a script cannot make an allocation fail")
    return ParsedStep(verb, manner, variable_for(result), variable_for(subject), call, int(tensor))


def read_finding(options: list[str]) -> Finding:
    """Reads options of the form --NAME=VALUE."""
    lists = defaultdict(list)
    for option in options:
        name, _, value = option.removeprefix("--").partition("=")
        lists[name].append(value)
    given = {name: values[-1] for name, values in lists.items()}
    tensors = zip(lists["dtype"], json.loads(given["tensors"]))
    texts = ("clause", "importer", "exporter", "function", "case", "rule", "detail")
    return Finding(
        target=lists["target"],
        steps=list(map(_read_step, lists["step"])),
        tensors=[Tensor(dtype, *map(tensor.get, Tensor._fields[1:])) for dtype, tensor in tensors],
        changes=dict(variation.split(".") for variation in lists["variation"]),
        fields=lists["field"],
        at_step=int(given["at-step"]),
        in_loop=given["in-loop"] == "1",
        **{name: given[name] for name in texts},
    )
