"""Runs lifetime-check for the measuring scripts."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("LIFETIME_CHECK", str(ROOT / "build/release/bin/lifetime-check"))


def python_of(environment: str) -> str:
    python = ROOT / f"build/env/{environment}/bin/python"
    if not python.exists():
        raise SystemExit(f"{environment} is not installed; run ci/frameworks {environment}")
    return str(python)


@contextlib.contextmanager
def busy_cores(count: int | None = None) -> Iterator[None]:
    """Runs that many busy loops, or one for each core."""
    loops = range(len(os.sched_getaffinity(0)) if count is None else count)
    load = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in loops]
    try:
        yield
    finally:
        for process in load:
            process.kill()


class Measured(NamedTuple):
    seconds: float
    # Of the largest process, which may be a worker.
    peak_bytes: int
    status: int


def measure(*command: object) -> Measured:
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    with subprocess.Popen(list(map(str, command)), stdout=quiet, stderr=quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    return Measured(time.perf_counter() - start, usage.ru_maxrss * 1024, process.returncode)


def check(*arguments: object) -> tuple[Measured, dict[str, Any]]:
    """A command of lifetime-check that comes to a verdict, with its report."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        measured = measure(PROGRAM, *arguments, "--json", report)
        if measured.status not in (0, 1):
            raise SystemExit(f"lifetime-check {arguments} exited with status {measured.status}")
        return measured, json.loads(report.read_bytes())
