#!/usr/bin/env python3
"""Prints the figures of docs/reference.md. It needs idle cores, and 6 GB of memory.

It installs memray beside the environments that ci/frameworks has made.
"""

from __future__ import annotations

import statistics
import subprocess
import tempfile
from pathlib import Path

from running import PROGRAM, ROOT, Measured, measure, python_of

ROUNDS = 5
REAL = ROOT / "tests/frameworks/programs"
SERVER = ROOT / "tests/planted/programs/serving.py"
PROGRAMS = {
    "image loader": ("pillow-11.3.0", REAL / "loading.py", 5000),
    "training loop": ("torch-2.14.1", REAL / "training.py", 5000, 0),
    "training loop, two workers": ("torch-2.14.1", REAL / "training.py", 2500, 2),
    "HTTP server": ("pillow-11.3.0", SERVER, 6000),
}
LARGE_HEAP = """
import time
kept = []
for step in range(4000):
    kept.append([b"x" * (1000 + item) for item in range(700)])
    time.sleep(0.0005)
"""


def finished(*command: object) -> Measured:
    measured = measure(*command)
    if measured.status != 0:
        raise SystemExit(f"{command} exited with status {measured.status}")
    return measured


def memray_for(python: str) -> Path:
    folder = Path(f"{Path(python).parents[1]}.memray")
    if not folder.exists():
        pip = [python, "-m", "pip", "install", "--quiet", "--target", str(folder), "memray"]
        subprocess.run(pip, check=True)
    return folder


def compare_times(label: str, environment: str, *words: object) -> None:
    """The runs take turns, since the speed of a shared machine drifts."""
    python = python_of(environment)
    ratios: list[tuple[float, float]] = []
    with tempfile.TemporaryDirectory() as folder:
        memray = ("env", f"PYTHONPATH={memray_for(python)}", python, "-m", "memray", "run")
        recording = ("--native", "--follow-fork", "--force", "--output", Path(folder, "record"))
        for _ in range(ROUNDS):
            plain = finished(python, *words).seconds
            watched = finished(PROGRAM, "watch", "--", python, *words).seconds
            ratios.append((watched / plain, finished(*memray, *recording, *words).seconds / plain))
    ours, theirs = map(statistics.median, zip(*ratios))
    print(f"{label}: watch {ours:.2f}x the time, memray {theirs:.2f}x", flush=True)


def compare_memory(label: str, *command: object) -> None:
    plain, watched = finished(*command), finished(PROGRAM, "watch", "--", *command)
    memory, time = watched.peak_bytes / plain.peak_bytes, watched.seconds / plain.seconds
    print(
        f"{label}: {memory:.2f}x the memory of {plain.peak_bytes >> 20} MiB, {time:.2f}x the time"
    )


def main() -> None:
    for label, (environment, *words) in PROGRAMS.items():
        compare_times(label, str(environment), *words)
    python = python_of("pillow-11.3.0")
    for requests in (2000, 20_000):
        compare_memory(f"HTTP server, {requests:,} requests", python, SERVER, requests)
    compare_memory("a heap of 4 GB", python, "-c", LARGE_HEAP)


if __name__ == "__main__":
    main()
