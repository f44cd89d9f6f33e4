#!/usr/bin/env python3
"""Repeats default runs on busy cores, and fails unless the findings are the same every time."""

from __future__ import annotations

import argparse
import collections
import sys

from running import busy_cores, check, python_of

RARE_LOSS = "reference:heap-growth-rare"
# Each target with its environment and its number of runs.
PLAN = {
    "reference": ("", 200),
    RARE_LOSS: ("", 200),
    "numpy": ("numpy-2.5.4", 200),
    "torch": ("torch-2.14.1", 20),
    "jax": ("jax-0.9.0", 20),
}
COMPARED = ("severity", "rule", "role", "function", "trigger", "case", "cases")


def findings_of(target: str) -> tuple[str, ...]:
    environment, _ = PLAN[target]
    _, report = check("run", target, *(("--python", python_of(environment)) if environment else ()))
    # Which cases a rare loss falls in is chance; that it is found is not.
    fields = COMPARED[:4] if target == RARE_LOSS else COMPARED
    return tuple(
        " ".join(str(finding[field]) for field in fields) for finding in report["findings"]
    )


def is_steady(target: str, runs: int) -> bool:
    outcomes = collections.Counter(findings_of(target) for _ in range(runs))
    (usual, times), *others = outcomes.most_common()
    print(f"{target}: the same {len(usual)} findings in {times} runs of {runs}", flush=True)
    for other, count in others:
        print(f"  {count} differed in: {sorted(set(usual) ^ set(other))}", flush=True)
    return not others and (target != RARE_LOSS or any("heap-growth" in line for line in usual))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"of {', '.join(PLAN)} [all]")
    parser.add_argument("--runs", type=int, help="in place of each target's own number")
    parser.add_argument("--load", type=int, help="busy loops to start [the cores]")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(PLAN):
        parser.error(f"unknown target {unknown.pop()}")
    with busy_cores(options.load):
        steady = [
            is_steady(name, options.runs or PLAN[name][1]) for name in options.targets or PLAN
        ]
    return 0 if all(steady) else 1


if __name__ == "__main__":
    sys.exit(main())
