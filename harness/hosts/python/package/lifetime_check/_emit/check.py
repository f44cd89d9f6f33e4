"""The comparison that a script makes, and what the rules share to write one."""

from __future__ import annotations

import re
from collections.abc import Callable

from lifetime_check._emit.finding import Inexpressible, Step, variable_for
from lifetime_check._emit.steps import Holder, Steps


def struct_of(name: str, kind: str) -> str:
    return f"struct_in({name})" if kind == "capsule" else f"{name}.managed"


class Check:
    """A rule rewrites the blocks of `steps`, and says here what the script adds around them."""

    def __init__(self, steps: Steps) -> None:
        self.steps, self.finding, self.blocks = steps, steps.finding, steps.blocks
        self.lending, self.adapter = steps.lending, steps.target.adapter
        # How the comparison's line starts, and whether its two sides show this very fault.
        self.label = ""
        self.shows_fault: Callable[[str, str], bool] = lambda expected, observed: True
        # Whether the deleter is Python code, which counts.
        self.counts = False
        self.runner = "is_refused"
        self.loop = "range(10_000)"
        self.after: list[str] = []

    def expect(self, label: str, expected: object, observed: str) -> str:
        self.label = label
        line = f'expect("{label}", {expected}, {observed})'
        return line if len(line) <= 96 else f'expect("{label}", {expected},\n       {observed})'

    def expect_in_the_end(self, label: str, expected: object, observed: str) -> None:
        waiting = "time.sleep(1)  # A release may come late."
        self.after = [*self.steps.settling(), waiting, self.expect(label, expected, observed)]

    def imports(self) -> list[tuple[int, Step]]:
        return [(i, step) for i, step in enumerate(self.finding.steps) if step.verb == "import"]

    def blamed_step(self, *verbs: str) -> tuple[int, Step]:
        """The step that the finding names, or the next one with such a verb."""
        for index, step in enumerate(self.finding.steps):
            if index >= self.finding.at_step and step.verb in verbs:
                return index, step
        raise Inexpressible("the fault lies in none of the lifecycle's own steps")

    def named_holder(self, pattern: str) -> tuple[int, str, Holder]:
        """The holder that the detail names, and the first step from the blamed one that has it."""
        named = re.search(pattern, self.finding.detail)
        for index, holders in enumerate(self.steps.holders):
            for name, holder in holders.items():
                if index >= self.finding.at_step and (not named or name == variable_for(named[1])):
                    return index, name, holder
        raise Inexpressible("the holder at fault is not alive in any step that a script can check")

    def look(self, tensor: str) -> tuple[str, str]:
        """An export that the comparison depends on, and its kind."""
        export, kind = self.steps.looking(tensor)
        return f"needed(lambda: {export})", kind

    def address(self, name: str, kind: str) -> str:
        if kind == "tensor" and self.adapter.address:
            return self.steps.sources.call(self.adapter.address, name)
        if kind == "tensor":
            look, kind = self.look(name)
            return f"buffer_address({look})" if kind == "buffer" else f"address_in({look})"
        return (
            f"buffer_address({name})"
            if kind == "buffer"
            else f"first_element({struct_of(name, kind)})"
        )

    def is_lent(self, name: str, kind: str) -> str:
        return f"{self.address(name, kind)} == {self.lending.first_element('lent')}"
