#!/usr/bin/env python3
"""Runs the same faults of PyTorch 2.1.2 under lifetime-check and general tools; prints a table.

A peer has found a fault if it has a record of the fault's kind (lost memory, or an invalid read,
write or free) that recurs with the loop: its blocks or occurrences number at least half the
iterations. psleak and lifetime-check judge that themselves, with their default loop lengths. Every
other record is unrelated. A crash is not a finding: the plain run shows whether it needs a tool.

Time is the CPU time of the process tree, for loading PyTorch once and all five loops.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import resource
import shutil
import signal
import statistics
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
WORKLOAD = Path(__file__).with_name("peer_workload.py")
PACKAGES = ROOT / "build/peers"
LOGS = ROOT / "build/peer-logs"
TOOLCHAIN = ROOT / "build/env/toolchain/bin"
PINS = {"memray": "1.21.0", "psleak": "0.1.7"}
ITERATIONS = 1000
PLAIN_RUNS = 3
LEAK, ACCESS, OTHER = "leak", "access", "other"
# Python's own allocator hides its blocks from every peer, and their manuals say to turn it off.
SYSTEM_MALLOC = {"PYTHONMALLOC": "malloc"}
# Python drops its locks after a fork. The fork is this script's doing, so they are suppressed.
FORK_LEAK = "PyThread_allocate_lock"


@dataclass(frozen=True)
class Fault:
    title: str
    loop: str
    case: str
    # Both are None for the control.
    rule: str | None
    kind: str | None

    @property
    def case_id(self) -> str:
        return f"torch/dlpack-legacy/{self.case}"


FAULTS = (
    Fault("empty tensor kept", "empty_import", "drop/empty-null", "missed-release", LEAK),
    Fault("refused export kept", "refused_export", "own-export-outlives/bool", "owner-leak", LEAK),
    Fault("double release", "refused_import", "drop/opencl", "double-release", ACCESS),
    Fault(
        "`resize_` under an export",
        "resize_under_export",
        "own-export-mutated.resize_/vector",
        "dangling-export",
        ACCESS,
    ),
    Fault("clean control", "clean_import", "drop/vector", None, None),
)


@dataclass(frozen=True)
class Record:
    kind: str
    recurs: bool


@dataclass(frozen=True)
class Ended:
    """A loop's process, and where its files are."""

    stem: Path
    parent: int
    pid: int
    status: int


@dataclass(frozen=True)
class Row:
    version: str
    seconds: float
    cells: list[str]


class NotRunError(Exception):
    """A tool could not be installed or started, which says nothing about what it finds."""


def last_line(text: str) -> str:
    return (text.strip().splitlines() or ["no output"])[-1]


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def execute(
    command: Sequence[str | Path],
    variables: dict[str, str] | None = None,
    statuses: Sequence[int] = (0,),
) -> tuple[str, float]:
    """A command's output, and the CPU seconds of its process tree."""
    # Idle thread pools spin, and do not survive a fork.
    common = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    environment = {**os.environ, **common, **(variables or {})}
    before = children_seconds()
    try:
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
    except OSError as error:
        raise NotRunError(f"{Path(command[0]).name}: {error.strerror}") from error
    if done.returncode not in statuses:
        raise NotRunError(f"status {done.returncode}: {last_line(done.stderr)}")
    return done.stdout.strip(), children_seconds() - before


def program(name: str) -> str:
    found = shutil.which(name, path=TOOLCHAIN) or shutil.which(name)
    if not found:
        raise NotRunError(f"{name} is not installed")
    return found


def install(python: Path, package: str) -> dict[str, str]:
    """Installs beside the interpreter, not into it; returns the variables that find the package."""
    version = PINS[package]
    if not (PACKAGES / f"{package}-{version}.dist-info").is_dir():
        pip: list[str | Path] = [python, "-m", "pip", "install", "--quiet", "--upgrade"]
        execute([*pip, "--target", PACKAGES, f"{package}=={version}"])
    return {"PYTHONPATH": str(PACKAGES)}


def fresh_folder(name: str) -> Path:
    shutil.rmtree(LOGS / name, ignore_errors=True)
    (LOGS / name).mkdir(parents=True)
    return LOGS / name


def run_loops(
    launcher: Sequence[str | Path], watcher: str, folder: Path, variables: dict[str, str]
) -> tuple[float, list[Ended]]:
    loops = [fault.loop for fault in FAULTS]
    _, seconds = execute([*launcher, WORKLOAD, watcher, folder, str(ITERATIONS), *loops], variables)
    ends = json.loads((folder / "ends.json").read_text())
    return seconds, [Ended(folder / loop, **ends[loop]) for loop in loops]


def counted(kind: str, count: int) -> Record:
    return Record(kind, recurs=2 * count >= ITERATIONS)


def verdict(fault: Fault, records: Sequence[Record]) -> str:
    related = sum(record == Record(fault.kind or "", recurs=True) for record in records)
    if fault.kind is None:
        word = "false alarm" if any(record.recurs for record in records) else "clean"
    else:
        word = "**found**" if related else "missed"
    return f"{word} ({len(records) - related:,})"


def bad_end(end: Ended) -> str | None:
    if end.status > 0:
        return f"not run: {last_line(end.stem.with_suffix('.log').read_text(errors='replace'))}"
    if end.status == -signal.SIGALRM:
        return "timed out"
    return f"crashed ({signal.Signals(-end.status).name})" if end.status else None


def judge(ends: Sequence[Ended], read: Callable[[Ended], list[Record]]) -> list[str]:
    return [bad_end(end) or verdict(fault, read(end)) for fault, end in zip(FAULTS, ends)]


def plain(python: Path) -> Row:
    version, _ = execute([python, "-c", "import torch; print('PyTorch', torch.__version__)"])
    runs = [run_loops([python], "none", fresh_folder("plain"), {}) for _ in range(PLAIN_RUNS)]
    cells = [bad_end(end) or "silent" for end in runs[-1][1]]
    return Row(version, statistics.median(seconds for seconds, _ in runs), cells)


def lifetime_check(python: Path, executable: Path) -> Row:
    path = fresh_folder("lifetime-check") / "report.json"
    command: list[str | Path] = [executable, "run", "torch", "--python", python, "--jobs", "1"]
    filters = [word for fault in FAULTS for word in ("--filter", fault.case_id)]
    _, seconds = execute([*command, *filters, "--json", path], statuses=(0, 1))
    report = json.loads(path.read_text())
    if report["summary"]["passed"] + report["summary"]["failed"] != len(FAULTS):
        raise NotRunError("it did not check every case")

    def cell(fault: Fault) -> str:
        rules = [each["rule"] for each in report["findings"] if each["case"] == fault.case_id]
        kinds = [fault.kind if rule == fault.rule else None for rule in rules]
        return verdict(fault, [Record(kind or OTHER, recurs=True) for kind in kinds])

    return Row(report["tool_version"], seconds, [cell(fault) for fault in FAULTS])


def valgrind_records(path: Path) -> list[Record]:
    log = ElementTree.parse(path)
    counts = {pair.findtext("unique"): pair.findtext("count") for pair in log.iter("pair")}
    records = []
    for error in log.iter("error"):
        name = error.findtext("kind", "")
        if name.startswith("Leak_"):
            records.append(counted(LEAK, int(error.findtext("xwhat/leakedblocks", "0"))))
        else:
            kind = ACCESS if name in ("InvalidRead", "InvalidWrite", "InvalidFree") else OTHER
            records.append(counted(kind, int(counts.get(error.findtext("unique")) or 1)))
    return records


def valgrind(python: Path) -> Row:
    executable, folder = program("valgrind"), fresh_folder("valgrind")
    # Python points into the middle of its objects, which would all be "possibly lost". No fault
    # here is an undefined value, and not tracking those makes Valgrind faster and quieter.
    options = ["--leak-check=full", "--show-leak-kinds=definite", "--undef-value-errors=no"]
    suppressions = folder / "suppressions"
    suppressions.write_text(f"{{\nfork\nMemcheck:Leak\n...\nfun:{FORK_LEAK}\n}}\n")
    output = [f"--suppressions={suppressions}", "--xml=yes", f"--xml-file={folder}/%p.xml"]
    # Under Valgrind, conda's PyTorch does not find MKL by itself.
    variables = {**SYSTEM_MALLOC, "LD_LIBRARY_PATH": str(python.parents[1] / "lib")}
    seconds, ends = run_loops([executable, *options, *output, python], "none", folder, variables)

    def read(end: Ended) -> list[Record]:
        # A child repeats the leaks from before its fork, but not the errors.
        loading = valgrind_records(folder / f"{end.parent}.xml")
        errors = [Record(OTHER, recurs=False) for record in loading if record.kind != LEAK]
        return errors + valgrind_records(folder / f"{end.pid}.xml")

    version = execute([executable, "--version"])[0].removeprefix("valgrind-")
    return Row(version, seconds, judge(ends, read))


def leak_sanitizer(python: Path) -> Row:
    gcc = program("gcc")
    runtime, _ = execute([gcc, "-print-file-name=liblsan.so"])
    if not Path(runtime).is_absolute():
        raise NotRunError("gcc has no liblsan.so")
    folder = fresh_folder("lsan")
    (folder / "suppressions").write_text(f"leak:{FORK_LEAK}\n")
    options = f"leak_check_at_exit=0:suppressions='{folder}/suppressions'"
    variables = {**SYSTEM_MALLOC, "LD_PRELOAD": runtime, "LSAN_OPTIONS": options}
    seconds, ends = run_loops([python], "lsan", folder, variables)

    def read(end: Ended) -> list[Record]:
        log = end.stem.with_suffix(".log").read_text(errors="replace")
        return [counted(LEAK, int(n)) for n in re.findall(r"leak of \d+ byte\(s\) in (\d+)", log)]

    return Row(f"of GCC {execute([gcc, '-dumpfullversion'])[0]}", seconds, judge(ends, read))


def memray(python: Path) -> Row:
    variables = {**SYSTEM_MALLOC, **install(python, "memray")}
    seconds, ends = run_loops([python], "memray", fresh_folder("memray"), variables)

    def read(end: Ended) -> list[Record]:
        return [counted(LEAK, n) for n in json.loads(end.stem.with_suffix(".json").read_text())]

    return Row(PINS["memray"], seconds, judge(ends, read))


def psleak(python: Path) -> Row:
    variables = {**SYSTEM_MALLOC, **install(python, "psleak"), "PYTHONUNBUFFERED": "1"}
    seconds, ends = run_loops([python], "psleak", fresh_folder("psleak"), variables)

    def read(end: Ended) -> list[Record]:
        errors = json.loads(end.stem.with_suffix(".json").read_text())
        return [Record(LEAK if e == "MemoryLeakError" else OTHER, recurs=True) for e in errors]

    return Row(PINS["psleak"], seconds, judge(ends, read))


PEERS = {"Valgrind": valgrind, "LeakSanitizer": leak_sanitizer, "memray": memray, "psleak": psleak}


def print_cells(*cells: str) -> None:
    print("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |", flush=True)


def print_row(name: str, row: Row, baseline: Row) -> None:
    ratio = f"{row.seconds / baseline.seconds:.1f}\N{MULTIPLICATION SIGN}"
    print_cells(f"{name} {row.version}", f"{row.seconds:.1f}", ratio, *row.cells)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--python",
        type=Path,
        default=ROOT / "build/env/torch-2.1.2/bin/python",
        help="an interpreter that has PyTorch 2.1.2",
    )
    parser.add_argument(
        "--program",
        type=Path,
        default=ROOT / "build/release/bin/lifetime-check",
        help="the lifetime-check to measure",
    )
    parser.add_argument(
        "--skip", action="append", default=[], choices=PEERS, help="leave a peer out"
    )
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    python = arguments.python.absolute()
    try:
        baseline = plain(python)
        own = lifetime_check(python, arguments.program.absolute())
    except NotRunError as error:
        mend = "`ci/frameworks torch-2.1.2` builds the program and installs PyTorch"
        print(f"could not measure: {error}; {mend}", file=sys.stderr)
        return 3
    titles = ["tool", "CPU seconds", "against plain", *(fault.title for fault in FAULTS)]
    print_cells(*titles)
    print_cells(*["---"] * len(titles))
    print_row("plain run,", baseline, baseline)
    print_row("lifetime-check", own, baseline)
    for name, measure in PEERS.items():
        try:
            if name in arguments.skip:
                raise NotRunError("skipped")
            print_row(name, measure(python), baseline)
        except (NotRunError, ElementTree.ParseError) as error:
            print_cells(name, f"not run: {error}", "", *["not run"] * len(FAULTS))
    print(f"\nA number in brackets counts unrelated records. Logs: {LOGS.relative_to(ROOT)}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
