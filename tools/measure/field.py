#!/usr/bin/env python3
"""Runs the suites of field.toml plainly and deep, for docs/survey.md. It needs Python 3.11.

`field.py [SUITE...]` keeps reports and logs in build/field/reports, and notes the times and the
findings in tests/frameworks/survey/deep_runs.json.
"""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from cpu_time import adopt_orphans, wait_for_all
from field_setup import FOLDER, SUITES, folder_for, python_for
from running import PROGRAM, ROOT

PLUGIN = Path(PROGRAM).parents[1] / "lib/lifetime-check/pytest"
REPORTS = FOLDER / "reports"
RUNS = ROOT / "tests/frameworks/survey/deep_runs.json"
MOST_SECONDS = os.environ.get("FIELD_SECONDS", "600")
LEFT_OUT = ("benchmark", "hypothesis", "network", "mypy")


class Run(NamedTuple):
    seconds: float
    passed: set[str]
    # Without those that a finding has failed.
    failed: set[str]


def run_pytest(name: str, folder: Path, label: str, *options: str) -> Run:
    suite, results = SUITES[name], REPORTS / f"{name}.{label}.xml"
    variables = {
        "PYTHONPATH": str(PLUGIN),
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(ROOT / "build/bytecode"),
        "PYTHONHASHSEED": "0",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "OMP_NUM_THREADS": "1",
    }
    words = " and ".join(f"not {word}" for word in (*LEFT_OUT, *suite.get("without", ())))
    command = ["timeout", "--kill-after=10", MOST_SECONDS, str(python_for(name)), "-m", "pytest"]
    command += ["-q", "--tb=short", "-p", "no:cacheprovider", "-k", words, f"--junitxml={results}"]
    with (REPORTS / f"{name}.{label}.log").open("wb") as log:
        process = subprocess.Popen(
            [*command, *suite["tests"].split(), *options],
            cwd=folder,
            env=os.environ | variables,
            stdout=log,
            stderr=log,
        )
        cost = wait_for_all(process)
    if process.returncode not in (0, 1):
        status = f"status {process.returncode} after {cost.seconds:.0f} s of CPU time"
        raise RuntimeError(f"pytest exited with {status}; see {log.name}")
    run = Run(cost.seconds, set(), set())
    for case in ElementTree.parse(results).iter("testcase"):
        test = f"{case.get('classname')}::{case.get('name')}"
        if troubles := [part.text or "" for part in case if part.tag in ("failure", "error")]:
            run.failed.update(test for text in troubles if "error[" not in text)
        elif case.find("skipped") is None:
            run.passed.add(test)
    return run


def summary_of(report: Path) -> dict[str, Any]:
    """Each finding by its severity, rule and function."""
    findings = json.loads(report.read_bytes())["findings"]
    keys: dict[str, list[str]] = {"errors": [], "warnings": [], "failed_allocations": []}
    for one in findings:
        needs_failure = one["trigger"].endswith("an allocation fails")
        group = "failed_allocations" if needs_failure else f"{one['severity']}s"
        keys[group].append(" ".join(one[part] for part in ("severity", "rule", "function")))
    scripts = sum(one["severity"] == "error" and "script" in one for one in findings)
    return {group: sorted(keys[group]) for group in keys} | {"errors_with_script": scripts}


def measure(name: str) -> dict[str, Any]:
    folder, report = folder_for(name), REPORTS / f"{name}.json"
    # It writes the bytecode, which neither run should pay for.
    run_pytest(name, folder, "plain", "--collect-only")
    plain = run_pytest(name, folder, "plain")
    options = ["-p", "pytest_lifetime_check", "--lifetimes-deep", f"--lifetimes-json={report}"]
    options += [f"--lifetimes-module={module}" for module in SUITES[name]["modules"]]
    deep = run_pytest(name, folder, "deep", *options)
    return summary_of(report) | {
        "release": SUITES[name]["release"],
        "tests": len(plain.passed),
        "spoilt_tests": sorted(deep.failed & plain.passed),
        "plain_seconds": round(plain.seconds, 2),
        "deep_seconds": round(deep.seconds, 2),
    }


def main() -> None:
    adopt_orphans()
    REPORTS.mkdir(parents=True, exist_ok=True)
    ratios, unfinished = [], []
    for name in sys.argv[1:] or SUITES:
        try:
            run = measure(name)
        except RuntimeError as error:
            print(f"{name}: {error}", flush=True)
            unfinished.append(name)
            continue
        runs = json.loads(RUNS.read_bytes()) if RUNS.exists() else {}
        RUNS.write_text(json.dumps(runs | {name: run}, indent=1, sort_keys=True) + "\n")
        ratios.append(run["deep_seconds"] / run["plain_seconds"])
        print(
            f"{name}: {run['tests']} tests, {run['plain_seconds']} s plain,"
            f" {run['deep_seconds']} s deep, {len(run['errors'])} errors,"
            f" {len(run['spoilt_tests'])} tests spoilt",
            flush=True,
        )
    if unfinished:
        raise SystemExit(f"no result for {', '.join(unfinished)}")
    print(f"median: {statistics.median(ratios):.1f} times the CPU time")


if __name__ == "__main__":
    main()
