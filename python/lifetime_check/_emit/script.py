"""Puts a script together from its steps, its comparison and the definitions that they use."""

from __future__ import annotations

import platform
import textwrap
from collections.abc import Callable

from lifetime_check._emit.definitions import preamble
from lifetime_check._emit.finding import Inexpressible, variable_for
from lifetime_check._emit.library import Library
from lifetime_check._emit.steps import Step


def _block(head: str, lines: list[str]) -> list[str]:
    return [head, *(textwrap.indent(line, "    ") for line in lines or ["pass"])]


class Script:
    """A comparison changes the steps, and says here what the script adds around them."""

    def __init__(self, library: Library) -> None:
        self.library, self.finding = library, library.finding
        self.steps: list[Step] = []
        for _ in self.finding.steps:
            self.steps.append(Step(library, self.steps))
        self.imports = [step for step in self.steps if step.verb == "import"]
        # How the comparison's line starts, and whether its two sides show this very fault.
        self.label = ""
        self.shows_fault: Callable[[str, str], bool] = lambda expected, observed: True
        self.runs_in_child = False
        self.loop = "range(10_000)"
        self.ending: list[str] = []

    def expect(self, label: str, expected: object, observed: str) -> str:
        self.label = label
        line = f'expect("{label}", {expected}, {observed})'
        return line if len(line) <= 96 else f'expect("{label}", {expected},\n       {observed})'

    def expect_in_the_end(self, label: str, expected: object, observed: str) -> None:
        waiting = "time.sleep(1)  # A release may come late."
        self.ending = [self.library.settle(), waiting, self.expect(label, expected, observed)]

    def blamed_step(self, *verbs: str, where: Callable[[Step], bool] = lambda step: True) -> Step:
        """The step that the finding names, or the next one with such a verb."""
        for step in self.steps:
            if step.index >= self.finding.at_step and step.verb in verbs and where(step):
                return step
        raise Inexpressible("the fault lies in none of the lifecycle's own steps")

    def blamed_holder(self) -> tuple[Step, Step]:
        """The first step from the blamed one that has the clause's holder, and that holder."""
        named = [variable_for(holder) for holder in self.finding.fields[:1]]
        for step in self.steps[max(0, self.finding.at_step) :]:
            for name in named or [step.result, *step.alive]:
                if name in step.alive:
                    return step, step.alive[name]
        raise Inexpressible("the holder at fault is not alive in any step that a script can check")

    def _lifecycle(self) -> list[str]:
        verbs, blocks = self.finding.verbs, [step.statements() for step in self.steps]
        if "exit" in verbs and not self.runs_in_child:
            if self.finding.at_step >= verbs.index("exit"):
                raise Inexpressible("a script can compare nothing once its interpreter is ending")
            del blocks[verbs.index("exit") :]
        if self.library.choices.outlasts_refusals:
            # A refused step leaves its holder unbound, and so the steps that use it are skipped.
            blocks = [block and _block("with Refusals():", block) for block in blocks]
        if self.finding.in_loop:
            looped = slice(None)
            if "repeat" in verbs:
                looped = slice(verbs.index("repeat"), verbs.index("end"))
            body = _block("with Refusals():", [line for block in blocks[looped] for line in block])
            # The time limit is one exchange's.
            alarm = ["signal.alarm(10)"] if self.runs_in_child else []
            blocks[looped] = [_block(f"for _ in {self.loop}:", alarm + body)]
        return [line for block in blocks for line in block]

    def _heading(self) -> str:
        finding, adapter = self.finding, self.library.adapter
        title = f"{finding.rule} in {finding.function}: {finding.detail}"
        release = f"{adapter.name.removeprefix('python:')} {adapter.version}".strip()
        seen = (
            f"Seen on {release} with CPython {platform.python_version()}, as lifetime-check's case "
            f"{finding.case}. Exits 1 while the fault is there."
        )
        wrapper = textwrap.TextWrapper(96, break_long_words=False, break_on_hyphens=False)
        text = f"{wrapper.fill(title)}\n\n{wrapper.fill(seen)}"
        return '"""' + text.replace("\\", "/").replace('"', "'") + '\n"""'

    def text(self) -> str:
        lines = self._lifecycle()
        if lines:
            runner = "run_in_child" if self.runs_in_child else "is_refused"
            lines = [*_block("def lifecycle():", lines), "", f"{runner}(lifecycle)"]
        body = "\n".join(lines + self.ending)
        lent = {step.lending.name: step.lending.definition() for step in self.imports}
        definitions = preamble(self.library.sources.texts | lent, body)
        return f"{self._heading()}\n\n{definitions}\n\n{body}\n"
