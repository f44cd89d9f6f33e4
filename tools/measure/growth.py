#!/usr/bin/env python3
"""Measures the growth verdict: `rows` repeats it on busy cores, and `cost` times a leaky target."""

from __future__ import annotations

import argparse
import os
import statistics
import sys
import tempfile
from pathlib import Path

from growth_rows import ROWS, source_of
from running import Measured, busy_cores, check, python_of

# What a call does beside the import.
WORK = {"1 µs": "pass", "1 ms": "time.sleep(0.001)"}
TWIN = """
import ctypes, time, numpy
libc = ctypes.CDLL(None)
libc.malloc.restype, libc.free.argtypes = ctypes.c_void_p, [ctypes.c_void_p]
def from_dlpack(x):
    {work}
    block = libc.malloc(40)
    libc.free({freed})
    return numpy.from_dlpack(x)
"""


def check_module(source: str, *options: str) -> tuple[Measured, set[str]]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "mine.py").write_text(source, encoding="utf-8")
        os.environ["PYTHONPATH"] = folder
        measured, report = check("run", "python:mine", "--python", python_of("toolchain"), *options)
    parts = ("severity", "rule", "role", "function")
    return measured, {" ".join(finding[part] for part in parts) for finding in report["findings"]}


def rows(runs: int, load: int | None, options: list[str]) -> bool:
    all_right = True
    with busy_cores(load):
        for name, row in ROWS.items():
            verdicts = [check_module(source_of(name), *options)[1] for _ in range(runs)]
            wrong = [verdict for verdict in verdicts if verdict != row.findings]
            print(f"{name}: right in {runs - len(wrong)} runs of {runs}", *wrong, flush=True)
            all_right = all_right and not wrong
    return all_right


def cost(runs: int, options: list[str]) -> bool:
    def ratio(work: str) -> float:
        clean, nothing = check_module(TWIN.format(work=work, freed="block"), *options)
        leaky, found = check_module(TWIN.format(work=work, freed="None"), *options)
        if nothing or found != {"error heap-growth consumer from_dlpack"}:
            raise SystemExit(f"the twins gave {nothing} and {found}")
        print(f"  clean {clean.seconds:.1f} s, leaky {leaky.seconds:.1f} s", flush=True)
        return leaky.seconds / clean.seconds

    ratios = {
        name: statistics.median(ratio(work) for _ in range(runs)) for name, work in WORK.items()
    }
    for name, value in ratios.items():
        print(f"a leak in every call of {name}: {value:.2f} times as long as the clean twin")
    return max(ratios.values()) <= 2


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `run`.")
    parser.add_argument("what", choices=["rows", "cost"])
    parser.add_argument("--runs", type=int, help="of each [20 for rows, 3 for cost]")
    parser.add_argument("--load", type=int, help="busy loops to start for rows [the cores]")
    options, others = parser.parse_known_args()
    if options.what == "cost":
        return 0 if cost(options.runs or 3, others) else 1
    return 0 if rows(options.runs or 20, options.load, others) else 1


if __name__ == "__main__":
    sys.exit(main())
