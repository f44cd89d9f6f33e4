"""Puts a script together from its steps, its check and the definitions that they use."""

from __future__ import annotations

import platform
import textwrap

from lifetime_check._emit.check import Check
from lifetime_check._emit.finding import Inexpressible
from lifetime_check._emit.steps import Steps


def _indented(lines: list[str]) -> list[str]:
    return [textwrap.indent(line, "    ") for line in lines or ["pass"]]


def _loop(check: Check, body: list[str]) -> list[str]:
    # The time limit is one exchange's.
    alarm = ["signal.alarm(10)"] if check.runner == "run_in_child" else []
    return [f"for _ in {check.loop}:", *_indented([*alarm, "with Refusals():", *_indented(body)])]


def _lifecycle(steps: Steps, check: Check) -> list[str]:
    verbs = [step.verb for step in steps.finding.steps]
    blocks = list(steps.blocks)
    if "exit" in verbs and check.runner != "run_in_child":
        if steps.finding.at_step >= verbs.index("exit"):
            raise Inexpressible("a script can compare nothing once its interpreter is ending")
        del blocks[verbs.index("exit") :]
    if steps.choices.outlasts_refusals:
        # A refused step leaves its holder unbound, and so the steps that use it are skipped.
        blocks = [["with Refusals():", *_indented(block)] if block else [] for block in blocks]
    if steps.finding.in_loop:
        start, end = (verbs.index("repeat"), verbs.index("end")) if "repeat" in verbs else (0, None)
        body = [line for block in blocks[start:end] for line in block]
        blocks[start:end] = [_loop(check, body)]
    return [line for block in blocks for line in block]


def _heading(steps: Steps) -> str:
    finding, adapter = steps.finding, steps.target.adapter
    title = f"{finding.rule} in {finding.function}: {finding.detail}"
    release = f"{adapter.name.removeprefix('python:')} {adapter.version}".strip()
    seen = (
        f"Seen on {release} with CPython {platform.python_version()}, as lifetime-check's case "
        f"{finding.case}. Exits 1 while the fault is there."
    )
    paragraphs = (
        textwrap.fill(text, 96, break_long_words=False, break_on_hyphens=False)
        for text in (title, seen)
    )
    return '"""' + "\n\n".join(paragraphs).replace("\\", "/").replace('"', "'") + '\n"""'


def script_of(steps: Steps, check: Check) -> str:
    for name in ("lent", "other"):
        counted = check.counts and name == "lent"
        steps.definitions.texts[name] = steps.lending.definition(name, counted)
    lifecycle, ending = _lifecycle(steps, check), check.after
    if lifecycle:
        defined = ["def lifecycle():", *_indented(lifecycle), ""]
        ending = [*defined, f"{check.runner}(lifecycle)", *ending]
    body = "\n".join(ending)
    return f"{_heading(steps)}\n\n{steps.definitions.preamble(body)}\n\n{body}\n"
