"""The finding to reproduce, as the command describes it."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from typing import NamedTuple


class Inexpressible(Exception):
    """No script can show the finding; the message says why."""


class Tensor(NamedTuple):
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


class Step(NamedTuple):
    verb: str
    # The holders, as the script's variables; empty where the step has none.
    result: str
    subject: str
    # Its manner, or the name of its mutation or operation.
    word: str


class Finding(NamedTuple):
    target: list[str]
    steps: list[Step]
    case: str
    tensor: Tensor
    dtype: str
    importer: str
    exporter: str
    rule: str
    function: str
    detail: str
    at_step: int
    in_loop: bool


def variable_for(holder: str) -> str:
    """A name that is no keyword, and hides no helper."""
    return holder if re.fullmatch(r"([a-z]\d*)?", holder) else "held_" + re.sub(r"\W", "_", holder)


def _read_step(text: str) -> Step:
    result, _, rest = text.rpartition(" = ")
    verb, *words = rest.split()
    if verb in ("import", "export") and words and re.fullmatch(r"fail-\d+", words[-1]):
        raise Inexpressible("a script cannot make an allocation fail")
    subject = words.pop(0) if words and verb not in ("import", "repeat") else ""
    return Step(verb, variable_for(result), variable_for(subject), "".join(words))


def read_finding(options: list[str]) -> Finding:
    """Reads options of the form --NAME=VALUE."""
    lists = defaultdict(list)
    for option in options:
        name, _, value = option.removeprefix("--").partition("=")
        lists[name].append(value)
    given = {name: values[-1] for name, values in lists.items()}
    (tensor,) = json.loads(given["tensors"])
    return Finding(
        target=lists["target"],
        steps=[_read_step(text) for text in lists["step"]],
        case=given["case"],
        tensor=Tensor(*(tensor[field] for field in Tensor._fields)),
        dtype=given["dtype"],
        importer=given["importer"],
        exporter=given["exporter"],
        rule=given["rule"],
        function=given["function"],
        detail=given["detail"],
        at_step=int(given["at-step"]),
        in_loop=given["in-loop"] == "1",
    )
