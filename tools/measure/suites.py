#!/usr/bin/env python3
"""Prints the figures of docs/reference.md. Each run needs an idle core.

Without arguments it takes the suites that ci/frameworks installs, and then one of its own in two
sizes. `suites.py PYTHON ARGUMENT...` takes any other, in the current folder.
With `--deep` first, it measures deep runs.
"""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from cpu_time import Cost, adopt_orphans, wait_for_all
from running import PROGRAM, ROOT, python_of

SUITES = (
    "simplejson.tests",
    "erfa.tests",
    "bitarray.test_bitarray",
    "shapely.tests.test_io",
    "h5py.tests.test_attrs",
    "numpy._core.tests.test_dlpack",
)
PLUGIN = Path(PROGRAM).parents[1] / "lib/lifetime-check/pytest"
CHECKING = ("-p", "pytest_lifetime_check", "--lifetimes")
PAIRS = 3
MANY_TESTS = """
import faults, pytest
@pytest.mark.parametrize("number", range({count}))
def test_many(number):
    faults.{function}(100)
"""


def cost_of(python: str, *arguments: str) -> Cost:
    variables = {
        "PYTHONPATH": str(PLUGIN),
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(ROOT / "build/bytecode"),
        "OMP_NUM_THREADS": "1",
    }
    command = [python, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments]
    process = subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.DEVNULL)
    cost = wait_for_all(process)
    if process.returncode not in (0, 1):
        raise SystemExit(f"{command} exited with status {process.returncode}")
    return cost


def compare(label: str, python: str, first: list[str], second: list[str]) -> None:
    """The runs take turns, since the speed of a shared machine drifts."""
    for arguments in (first, second):
        cost_of(python, *arguments, "--collect-only")
    pairs = [(cost_of(python, *first), cost_of(python, *second)) for _ in range(PAIRS)]
    time = statistics.median(after.seconds / before.seconds for before, after in pairs)
    memory = statistics.median(after.kilobytes / before.kilobytes for before, after in pairs)
    print(f"{label}: {time:.2f}x the CPU time, {memory:.2f}x the memory", flush=True)


def compare_own_suites(python: str) -> None:
    ask = "import sysconfig; print(sysconfig.get_path('include'))"
    headers = subprocess.check_output([python, "-c", ask], text=True).strip()
    source = ROOT / "tests/planted/faults.c"
    options = ("-shared", "-fPIC", "-g", "-O2", f"-I{headers}")
    subprocess.run(["gcc", *options, source, "-o", "faults.so"], check=True)

    def checking(count: int, function: str) -> list[str]:
        file = Path(f"test_{function}_{count}.py")
        file.write_text(MANY_TESTS.format(count=count, function=function))
        return [str(file), *CHECKING]

    clean = checking(5000, "use_block")
    compare("5,000 tests against 500", python, checking(500, "use_block"), clean)
    compare("5,000 leaking tests against clean ones", python, clean, checking(5000, "lose_block"))


def main() -> None:
    adopt_orphans()
    is_deep = sys.argv[1:2] == ["--deep"]
    checking = [*CHECKING, *["--lifetimes-deep"] * is_deep]
    if given := sys.argv[1 + is_deep :]:
        python, *arguments = given
        compare(Path.cwd().name, python, arguments, [*arguments, *checking])
        return
    python = python_of("suites-1")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for suite in SUITES:
            compare(suite, python, ["--pyargs", suite], ["--pyargs", suite, *checking])
        if not is_deep:
            compare_own_suites(python)


if __name__ == "__main__":
    main()
