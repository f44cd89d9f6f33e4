#!/usr/bin/env python3
"""Runs unchanged leaks against their baseline on busy cores, and fails if the gate ever does."""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

from running import busy_cores, check, python_of

# A block in every call, one in a hundred calls, and objects in a list that grows in leaps.
LEAKS = """
import ctypes, itertools, numpy
from lifetime_check import Adapter

malloc, calls, history = ctypes.CDLL(None).malloc, itertools.count(), []

def steady(array): malloc(16 * array.size)
def rare(array): next(calls) % 100 or malloc(16)
def listed(array): history.append([array.size])

adapter = Adapter("leaks")
for lose in (steady, rare, listed):
    take = lambda source, lose=lose: lose(numpy.from_dlpack(source))
    adapter.imports("dlpack-object-legacy", take, function=lose.__name__, entry=lose.__name__)
"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=50)
    parser.add_argument("--load", type=int, help="busy loops to start [the cores]")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, busy_cores(options.load):
        adapter = Path(folder, "leaks.py")
        adapter.write_text(LEAKS)
        run = ["run", adapter, "--python", python_of("numpy-2.5.4"), "--iterations", 2000]
        run += ["--filter", "*/drop/vector", "--filter", "*/drop/matrix"]
        run += ["--baseline", Path(folder, "known.toml")]
        findings = len(check(*run, "--update-baseline")[1]["findings"])
        reports = (check(*run, "--strict")[1] for _ in range(options.runs))
        failed = [report for report in reports if not report["verdict"].startswith("passed")]
    print(f"{findings} known leaks pass in {options.runs - len(failed)} runs of {options.runs}")
    for report in failed:
        print(report["verdict"], report["complaints"])
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
