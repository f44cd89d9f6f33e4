"""Writes the scripts for a finding in a check, or in what a function returns."""

from __future__ import annotations

import re
import sys
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path

from lifetime_check._emit.arguments import callee_of
from lifetime_check._emit.definitions import helpers, preamble
from lifetime_check._emit.finding import Finding, Inexpressible, ParsedStep, row_of, variable_for

# What a script compares, and its statements.
Draft = tuple[str, list[str]]


def _indented(lines: list[str]) -> list[str]:
    return [textwrap.indent(line, "    ") for line in lines]


class CallScripts:
    def __init__(self, finding: Finding) -> None:
        self._finding, self._callee = finding, callee_of(finding)
        self._arguments = {step.result for step in finding.steps if step.verb == "import"}
        self._is_check = finding.target[0] == "file"

    def _new_arguments(self, tensor: int = 0) -> str:
        pairs = (f'"{name}": {text}' for name, text in self._callee.arguments[tensor].items())
        return "{" + ", ".join(pairs) + "}"

    def _call(self, arguments: str) -> str:
        return f"outcome({self._callee.name}, {arguments})"

    def _statements(self, step: ParsedStep) -> list[str]:
        if step.manner != "plain" or step.verb == "share":
            raise Inexpressible(f"scripts for calls do not cover `{step.verb}` done in that way")
        if step.verb == "import":
            made = self._new_arguments(step.tensor)
            return [f"{step.result} = {made if self._is_check else self._call(made)}"]
        if step.verb == "call" and self._is_check and step.subject in self._arguments:
            return [f"{step.result} = {self._call(step.subject)}"]
        if step.verb == "call":
            return [f"{step.result} = outcome({step.subject}, {{}})"]
        return [f"del {step.subject}"] if step.verb == "drop" else []

    def _lines(self, steps: list[ParsedStep]) -> list[str]:
        return [line for step in steps for line in self._statements(step)]

    def _expression(self, label: str, holder: str) -> str:
        """The label of an object, which starts at a holder or a name, as a script has it."""
        if in_frame := re.fullmatch(r"(\w+) in the frame of (\S+)", label):
            return f"variable_in({holder}, {in_frame[2]!r}, {in_frame[1]!r})"
        return re.sub(
            rf"\b{holder.removeprefix('held_')}\b", holder, label.partition(" (buffer")[0]
        )

    def _kept_values(self, holder: str, values: str, end: int) -> Draft:
        """Compares the values as they were at first with what they are after step `end`."""
        steps = self._finding.steps
        made = next(index for index, step in enumerate(steps) if step.result == holder) + 1
        lines = [*self._lines(steps[:made]), f"before = {values}"]
        lines += self._lines(steps[made : end + 1])
        if self._finding.clause == "result-freed-by-call":
            lines += ["for _ in range(8):", f"    {self._call(self._new_arguments())}"]
        label = "the values stay as they were"
        lines += ["reuse_freed_memory()", f'expect("{label}", True, {values} == before)']
        return label, lines

    def dangling(self) -> Iterator[Draft]:
        label, steps = self._finding.fields[0], self._finding.steps
        holder = variable_for(re.split(r"\W", label)[0])
        if " in the frame of " in label:
            holder = next(step.result for step in steps[self._finding.at_step :: -1] if step.result)
        values = f"contents({self._expression(label, holder)})"
        yield self._kept_values(holder, values, self._finding.at_step)

    def touched(self) -> Iterator[Draft]:
        step = self._finding.steps[self._finding.at_step]
        if step.verb != "call" or (self._is_check and step.subject in self._arguments):
            raise Inexpressible("a script sees a touch only in what a callable result gives")
        yield self._kept_values(step.subject, f"repr({step.subject}())", self._finding.at_step - 1)

    def miscounted(self) -> Iterator[Draft]:
        """A snapshot describes the object, so each expression that could mean it is tried."""
        label = "references gained in 100 calls"
        given = {**self._callee.arguments[0], **self._callee.plain}
        call = self._call("{" + ", ".join(f'"{name}": {name}' for name in given) + "}")
        for watched in self._candidates([*given, "result"]):
            module = watched.partition(".")[0]
            lines = [f"{name} = {text}" for name, text in given.items()]
            lines += [f"import {module}"] * (module in sys.modules and module not in given)
            lines += [f"kept_until_exit.extend([{name}] * 100)" for name in given]
            lines += [
                f"result = {call}",
                f"counted = {watched}",
                "kept_until_exit.extend([counted] * 100_000)  # In case the calls steal them.",
                "before = sys.getrefcount(counted)",
                "for _ in range(100):",
                f"    {call}",
                "gc.collect()",
                f'expect("{label}", 0, sys.getrefcount(counted) - before)',
            ]
            yield label, lines

    def _candidates(self, variables: list[str]) -> list[str]:
        *_, described = ["argument", *self._finding.fields]
        named = re.fullmatch(r"(?:the module |the type )?([\w.]+)(?: \(.*)?", described)
        stem = Path(self._finding.target[1]).stem
        names = [named[1].removeprefix(f"{stem}.")] if named else []
        return names + [form.format(name) for form in ("{}", "{}.dtype") for name in variables]

    def kept(self) -> Iterator[Draft]:
        yield from self.miscounted()
        yield from self.growing()

    def growing(self, gauge: str = "heap_in_use") -> Iterator[Draft]:
        loop = f"for _ in measured_rounds(500, {gauge}):"
        yield "least growth in a round", [loop, *_indented(self._lines(self._finding.steps))]

    def dying(self) -> Iterator[Draft]:
        lines = self._lines(self._finding.steps)
        looped = ["for _ in range(10_000):", *_indented(lines)]
        yield "how the process ends", looped if self._finding.in_loop else lines

    def text_of(self, lines: list[str]) -> str:
        finding = self._finding
        runner = "run_in_child(main)" if _DRAFTS[finding.clause] is CallScripts.dying else "main()"
        body = "\n".join(["def main():", *_indented(lines), "", "", runner])
        title = f"{finding.rule} in {finding.function}: {finding.detail}"
        seen = f"This is lifetime-check's case {finding.case}. Exits 1 while the fault is there."
        heading = "\n".join(
            f"# {line}" for text in (title, seen) for line in textwrap.wrap(text, 96)
        )
        modules = {name: f"import {name}" for name in ("copy", "numpy", "torch")}
        definitions = preamble(helpers() | modules, body)
        return f"{heading}\n\n{self._callee.source}\n\n\n{definitions}\n\n\n{body}\n"

    def drafts(self) -> Iterator[Draft]:
        return row_of(_DRAFTS, self._finding.clause, f"{self._finding.clause} in a call")(self)


_OF_RESULTS: dict[str, Callable[[CallScripts], Iterator[Draft]]] = {
    "argument-released": CallScripts.dangling,
    "result-freed-in-call": CallScripts.dangling,
    "result-freed-by-call": CallScripts.dangling,
    "result-freed": CallScripts.dangling,
    "result-on-stack": CallScripts.dangling,
    "result-changed": CallScripts.dangling,
    "result-overwritten": CallScripts.dangling,
    "argument-touched": CallScripts.touched,
    "argument-referenced": CallScripts.kept,
    "references-surplus": CallScripts.kept,
    "type-not-released": CallScripts.miscounted,
    "references-missing": CallScripts.miscounted,
}
_DRAFTS = _OF_RESULTS | {
    "touched-after-release": CallScripts.touched,
    "argument-kept": CallScripts.kept,
    "blocks-lost": CallScripts.growing,
    "cycle-lost": CallScripts.growing,
    "mappings-lost": lambda scripts: scripts.growing("virtual_size"),
    "heap-grows": CallScripts.growing,
    "unmetered-heap-grows": CallScripts.growing,
    "loop-kept-blobs": CallScripts.growing,
    "size-grows": lambda scripts: scripts.growing("virtual_size"),
    "died-of-signal": CallScripts.dying,
    "block-freed-twice": CallScripts.dying,
    "exited": CallScripts.dying,
    "timed-out": CallScripts.dying,
    "object-freed": CallScripts.dying,
}


def is_about_a_call(finding: Finding) -> bool:
    path = finding.importer.partition(".")[0]
    is_call_path = path == "call" or (path == "ndarray" and finding.target[0] == "function")
    return is_call_path or finding.clause in _OF_RESULTS or "call" in finding.verbs
