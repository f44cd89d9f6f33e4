#!/usr/bin/env python3
"""Explores two correct libraries at length, and fails on any finding that is not confirmed."""

import sys

from running import ROOT, check, python_of

# NumPy's confirmed warnings are in its baseline.
NUMPY = ("--python", python_of("numpy-2.5.4"), "--baseline", ROOT / "ci/baselines/numpy-2.5.4.toml")

failed = False
for target, cases, options in (("reference", 1_000_000, ()), ("numpy", 100_000, NUMPY)):
    run, report = check("explore", target, "--cases", cases, "--strict", *options)
    print(f"{target}: {report['summary']}, {len(report['findings'])} findings", flush=True)
    for finding in report["findings"]:
        print(f"  {finding['replay']}")
    failed = failed or run.status != 0
sys.exit(int(failed))
