#!/usr/bin/env python3
"""Prints the ratios of docs/reference.md. Run it on idle cores."""

from __future__ import annotations

import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from running import PROGRAM, ROOT, check, measure, python_of

HERE = Path(__file__).parent
ROUNDS = 3
MIB = 1 << 20


def median_of(ratio: Callable[[], float]) -> float:
    """Each round measures both sides, so that a change of load moves both."""
    return statistics.median(ratio() for _ in range(ROUNDS))


def output_of(*command: object) -> str:
    words = list(map(str, command))
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def torch() -> tuple[str, ...]:
    return ("torch", "--python", python_of("torch-2.14.1"))


def default_run() -> None:
    summaries = []

    def ratio() -> float:
        run, report = check("run", *torch(), "--jobs", 2)
        summaries.append(report["summary"])
        return run.seconds / measure(torch()[2], "-c", "import torch").seconds

    times, size = median_of(ratio), summaries[0]
    print(f"run torch: {times:.1f}x the import")
    print(f"  {size['cases']:,} cases, {size['exchanges']:,} exchanges")


def exchange() -> None:
    rounds = []
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "bare_loop.so")
        headers = f"-I{ROOT}/build/env/toolchain/include"
        output_of("gcc", "-O2", "-shared", "-fPIC", headers, HERE / "bare_loop.c", "-o", library)
        for _ in range(2 * ROUNDS - 1):
            flags = ("--benchmark_filter=/dlpack-legacy/drop", "--benchmark_format=json")
            (row,) = json.loads(output_of(PROGRAM, "bench", *torch(), *flags))["benchmarks"]
            bare, by_ctypes = map(
                float, output_of(torch()[2], HERE / "other_loops.py", library).split()
            )
            ours = row["real_time"] * 1e-9
            rounds.append((ours / bare, by_ctypes / ours))
    slower, faster = map(statistics.median, zip(*rounds))
    print(f"one counted exchange: {slower:.2f}x a bare C loop, {faster:.1f}x faster than ctypes")


def checks() -> None:
    python = python_of("extensions-1")
    with tempfile.TemporaryDirectory() as folder:
        example = ROOT / "examples/c-api"
        output_of("cmake", "-S", example, "-B", folder, f"-DPython_EXECUTABLE={python}")
        output_of("cmake", "--build", folder)
        imports, _, one = (example / "checks.py").read_text().partition("def check_dot")
        file = Path(folder, "ten.py")
        file.write_text(imports + "".join(f"def check_{i}{one}" for i in range(10)))
        runs = [check("run", file, "--python", python, "--jobs", 2) for _ in range(ROUNDS)]
    seconds = statistics.median(run.seconds for run, _ in runs)
    importing = median_of(lambda: measure(python, "-c", "import numpy").seconds)
    print(f"ten checks: {seconds:.1f} s, {seconds / importing:.0f}x the import of NumPy")
    print(f"  {runs[0][1]['summary']['cases']:,} cases")


def jobs() -> None:
    def working_seconds(count: int) -> float:
        whole, _ = check("run", *torch(), "--jobs", count)
        loading, _ = check(
            "run", *torch(), "--jobs", count, "--filter", "*/dlpack-legacy/read/vector"
        )
        return whole.seconds - loading.seconds

    print(
        f"two jobs against one: {median_of(lambda: working_seconds(1) / working_seconds(2)):.2f}x"
    )


def compare_sizes(what: str, small: tuple[object, ...], large: tuple[object, ...]) -> None:
    runs = [[check("run", *size) for size in (small, large)] for _ in range(ROUNDS)]
    times = statistics.median(more.seconds / less.seconds for (less, _), (more, _) in runs)
    peaks = ", ".join(
        f"{run.peak_bytes / MIB:.0f} MiB for {report['summary']['cases']:,} cases"
        for run, report in runs[0]
    )
    print(f"ten times the {what}: {times:.1f}x the time; {peaks}")


def iterations() -> None:
    looped = ("reference", "--filter", "*/vector", "--iterations")
    compare_sizes("iterations", (*looped, 50_000), (*looped, 500_000))


def cases() -> None:
    steps = 'steps = ["t = import", "v = view t", "drop t", "read v"]\ntensors = "all"'
    with tempfile.TemporaryDirectory() as folder:
        sizes = []
        for count in (60, 600):
            config = Path(folder, f"{count}.toml")
            config.write_text("\n".join(f"[lifecycles.more-{i}]\n{steps}" for i in range(count)))
            sizes.append(("reference", "--config", config, "--filter", "*/more-*"))
        compare_sizes("cases", *sizes)


if __name__ == "__main__":
    sections = {s.__name__: s for s in (default_run, exchange, checks, jobs, iterations, cases)}
    if not set(sys.argv[1:]) <= set(sections):
        sys.exit(f"usage: speed.py [{' | '.join(sections)}]...")
    for name in sys.argv[1:] or sections:
        sections[name]()
