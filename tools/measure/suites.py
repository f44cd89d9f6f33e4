#!/usr/bin/env python3
"""Prints the table of real suites in docs/pytest.md. Run it on idle cores."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from running import PROGRAM, python_of

SUITES = (
    "simplejson.tests",
    "erfa.tests",
    "bitarray.test_bitarray",
    "shapely.tests.test_io",
    "h5py.tests.test_attrs",
    "numpy._core.tests.test_dlpack",
)
PLUGIN = Path(PROGRAM).parents[1] / "lib/lifetime-check/pytest"

# psleak has no plugin, so this hands it each test's call. It skips all without these.
FOR_PSLEAK = {"PYTHONMALLOC": "malloc", "PYTHONUNBUFFERED": "1"}
UNDER_PSLEAK = """
import psleak, pytest

class Case(psleak.MemoryLeakTestCase):
    def runTest(self):
        pass

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item):
    yield
    try:
        Case().execute(item.runtest)
    except Exception:
        pass
"""


def run_suite(
    suite: str, *options: str, seconds: float | None = None, env: dict[str, str] | None = None
) -> tuple[float, str]:
    """Its time and its output."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "under_psleak.py").write_text(UNDER_PSLEAK)
        command = [python_of("suites-1"), "-m", "pytest", "-q", *options, "--pyargs", suite]
        variables = os.environ | {"PYTHONPATH": str(PLUGIN), "OMP_NUM_THREADS": "1"} | (env or {})
        start = time.perf_counter()
        done = subprocess.run(
            command,
            cwd=folder,
            env=variables,
            capture_output=True,
            text=True,
            timeout=seconds,
            check=False,
        )
        return time.perf_counter() - start, done.stdout


def ratio_of(suite: str, plain: float, *options: str, env: dict[str, str] | None = None) -> str:
    most = 30
    try:
        return f"{run_suite(suite, *options, seconds=most * plain, env=env)[0] / plain:.1f}x"
    except subprocess.TimeoutExpired:
        return f"over {most}x"


def main() -> None:
    for suite in sys.argv[1:] or SUITES:
        plain = min(run_suite(suite)[0] for _ in range(2))
        seconds, output = run_suite(suite, "-p", "pytest_lifetime_check", "--lifetimes")
        (summary,) = re.findall(r"^\d+ checked: .*", output, re.MULTILINE)
        print(f"{suite}: {summary}; {seconds / plain:.1f}x the plain run", end="; ")
        print(f"pytest-memray {ratio_of(suite, plain, '--memray')}", end="; ")
        print(f"psleak {ratio_of(suite, plain, '-p', 'under_psleak', env=FOR_PSLEAK)}", flush=True)


if __name__ == "__main__":
    main()
