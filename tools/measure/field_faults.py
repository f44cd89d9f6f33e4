#!/usr/bin/env python3
"""Shows the faults of the suites, without lifetime-check: `field_faults.py [SUITE...]`"""

from __future__ import annotations

import os
import re
import resource
import signal
import subprocess
import sys

import tomllib
from field_setup import python_for
from running import ROOT

VERDICTS = ROOT / "tests/frameworks/survey/deep_verdicts.toml"
REPRODUCTIONS = ROOT / "tests/frameworks/reproductions/deep"
CRASHES = (signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT, signal.SIGFPE, signal.SIGILL)
MOST_BYTES = 8 << 30


def set_limits() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def trouble_with(suite: str, function: str, should_crash: bool) -> str:
    """Empty if the fault shows."""
    module = f"{re.sub(r'[-.]', '_', suite)}_faults"
    # The debug allocator overwrites what is freed, so that a late use crashes.
    variables = {"PYTHONMALLOC": "debug", "PYTHONPYCACHEPREFIX": str(ROOT / "build/bytecode")}
    done = subprocess.run(
        [python_for(suite), "-c", f"import {module}; print(bool({module}.{function}()))"],
        cwd=REPRODUCTIONS,
        env=os.environ | variables | {"OMP_NUM_THREADS": "1"},
        preexec_fn=set_limits,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    has_crashed, is_true = -done.returncode in CRASHES, done.stdout.endswith("True\n")
    if (has_crashed and should_crash) or (is_true and done.returncode == 0):
        return ""
    return f"status {done.returncode}, {(done.stdout + done.stderr)[-300:]!r}"


def main() -> None:
    verdicts = tomllib.loads(VERDICTS.read_text(encoding="utf-8"))
    troubles = [
        (suite, fault["script"], trouble_with(suite, fault["script"], fault["harm"] == "crash"))
        for suite in sys.argv[1:] or verdicts
        for fault in verdicts[suite].get("faults", ())
        if "script" in fault
    ]
    missed = [f"{suite} {function}: {trouble}" for suite, function, trouble in troubles if trouble]
    print(*missed, f"{len(troubles) - len(missed)} of {len(troubles)} faults show", sep="\n")
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
