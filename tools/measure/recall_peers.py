#!/usr/bin/env python3
"""Prints the peers' table of docs/evidence.md. It needs Valgrind and GCC's liblsan.

Each tool gets the same tests, in the faulty and in the fixed release. Arguments choose tools.
What the tools print is kept in build/recall/peers.
"""

from __future__ import annotations

import ast
import json
import re
import statistics
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from recall import DEEP, FIXES, PLAIN, Fix, print_table, sightings
from recall_releases import HOME, MOST_BYTES, PLUGIN, Release, install_into

LOGS = HOME / "peers"
PLUGINS = Path(__file__).with_name("peer_plugins")
# Every third fix of recall.toml: a test that is named for its feature, and a frame of its leak.
CHOSEN = {
    "77bb95e8": (
        "test_mutable_multidict.py::TestCIMutableMultiDict::test_pop_default",
        "md_calc_identity",
    ),
    # The case-insensitive class has another leak, which the same release mends.
    "f7febaab": (
        "test_update.py::test_update_replace[case-sensitive-c-extension-module]",
        "_dict_set_number",
    ),
    "8cea469": ("test_json.py::TestIntegers::test_decode_big_int_max_length", "ms_decode_bigint"),
    "88ce26d": ("test_constraints.py::TestIntConstraints::test_multiple_of", "big_int_constraints"),
    "9fede40e6": ("test_file_libtiff.py::TestFileLibTiff::test_custom_metadata", "LibTiffEncoder"),
    "ff50e30d3": ("test_imagefont.py::test_getbbox_empty", "text_layout"),
    "e2e40c545": ("test_file_libtiff.py::TestFileLibTiff::test_save_zero", "LibTiffEncodeInit"),
    "fdfba982c": ("test_arrow.py::test_singleblock_rgba_schema", "export_imaging_schema"),
    "b3d782374": ("test_imagemorph.py::test_wrong_mode", "morph"),
    "0c839bb3": (
        "test_xmlschema.py::ETreeXMLSchemaTestCase::test_xmlschema",
        "xmlSchemaNewDocParserCtxt",
    ),
}
# Model-labelled: the reports on a fixed release that are no fault of it. memray counts what the
# interpreter caches, and psleak the undo list of a monkeypatch that is repeated.
FALSE = {"pytest-memray": ("9fede40e6", "e2e40c545"), "psleak": ("9fede40e6",)}
# Without these two filters, the leak checks at exit would report the interpreter and the imports.
IN_EXTENSION = re.compile(r"multidict|msgspec|Imaging|_imaging|/PIL/|etree")
AT_IMPORT = re.compile(r"PyInit_|PyModule_ExecDef|_imp_create_dynamic")


class Peer(NamedTuple):
    name: str
    variables: dict[str, str]
    under: Sequence[str] = ()
    # A pytest plugin of peer_plugins, and the package that it uses.
    plugin: str = ""
    package: str = ""
    # How each report begins, if the tool prints stacks.
    heading: str = ""

    def lines_of_set_up(self) -> int:
        """One for the command, and one for each variable, filter and statement."""
        lines = 1 + len(self.variables) + 2 * (not self.plugin)
        if self.plugin:
            _docstring, *code = ast.parse((PLUGINS / f"{self.plugin}.py").read_bytes()).body
            lines += sum(isinstance(node, ast.stmt) for top in code for node in ast.walk(top))
        return lines


MALLOC = {"PYTHONMALLOC": "malloc"}
PEERS = (
    Peer(
        "LeakSanitizer",
        # The interpreter has no frame pointers.
        MALLOC | {"LD_PRELOAD": "liblsan.so.0", "LSAN_OPTIONS": "fast_unwind_on_malloc=0"},
        heading="(Direct|Indirect) leak",
    ),
    Peer(
        "Valgrind",
        MALLOC,
        under=(
            "valgrind",
            "--leak-check=full",
            "--show-leak-kinds=definite,indirect",
            "--undef-value-errors=no",
            "--num-callers=30",
        ),
        heading=r"==\d+== (.* lost in loss record|Invalid )",
    ),
    Peer(
        "pytest-memray",
        {"PYTEST_ADDOPTS": "--stacks=30"},
        plugin="with_memray",
        package="pytest-memray==1.11.0",
        heading=r"- .* allocated here",
    ),
    Peer(
        "psleak", MALLOC | {"PYTHONUNBUFFERED": "1"}, plugin="with_psleak", package="psleak==0.1.7"
    ),
)


class Result(NamedTuple):
    # What may be the fault, and all that was reported.
    fault: set[str]
    reports: int
    seconds: float


def run_peer(peer: Peer, fix: Fix, release: Release) -> Result:
    test, frame = CHOSEN[fix.commit]
    options, paths = ["-rf"], [PLUGINS]
    if peer.plugin:
        options += ["-p", peer.plugin]
        paths += [
            install_into(LOGS / f"{peer.name}-{release.python}", release.python, peer.package)
        ]
    # The sanitizer reserves terabytes that it never uses.
    limit = -1 if "LD_PRELOAD" in peer.variables else MOST_BYTES
    outcome = release.run(
        [test], options, under=peer.under, paths=paths, variables=peer.variables, most_bytes=limit
    )
    log = LOGS / f"{fix.commit}-{release.version}-{peer.name}.log"
    log.write_text(outcome.output, encoding="utf-8")
    if not re.search(r"\d+ (passed|failed)", outcome.output):
        raise SystemExit(f"no test ran; see {log}")
    if not peer.heading:
        failed = set(re.findall(r"^FAILED (\S+)", outcome.output, re.MULTILINE))
        return Result(failed, len(failed), outcome.seconds)
    reports = [
        block
        for block in re.split(r"\n(?:==\d+== )?\n|\n +(?=- )|\n(?=[_=]+ )", outcome.output)
        if re.match(peer.heading, block)
        and IN_EXTENSION.search(block)
        and not AT_IMPORT.search(block)
    ]
    log.with_suffix(".reports").write_text("\n\n".join(reports), encoding="utf-8")
    return Result(
        {frame for block in reports if frame.lower() in block.lower()},
        len(reports),
        outcome.seconds,
    )


def run_own(option: str, fix: Fix, release: Release) -> Result:
    tests = [CHOSEN[fix.commit][0]]
    file = LOGS / f"{fix.commit}-{release.version}{option}.json"
    file.unlink(missing_ok=True)
    options = [*release.checking(tests), option, f"--lifetimes-json={file}"]
    outcome = release.run(tests, options, paths=[PLUGIN])
    report = json.loads(file.read_bytes())
    # What a twin finds in the fixed release does not undo what the test itself has shown.
    fault = {str(seen.is_deep) for seen in sightings(fix, report)}
    return Result(fault, len(report["findings"]), outcome.seconds)


def main() -> None:
    LOGS.mkdir(parents=True, exist_ok=True)
    own = [option for option in (PLAIN, DEEP) if option in (sys.argv[1:] or [option])]
    peers = [peer for peer in PEERS if peer.name in (sys.argv[1:] or [peer.name])]
    results: dict[str, list[tuple[bool, bool, bool, float]]] = defaultdict(list)
    for fix in (fix for fix in FIXES if fix.commit in CHOSEN):
        releases = fix.release(fix.faulty), fix.release(fix.fixed)
        # The first runs write the bytecode.
        *_, plain = (each.run([CHOSEN[fix.commit][0]]) for each in (*releases, releases[0]))
        pairs = {f"`{option}`": [run_own(option, fix, each) for each in releases] for option in own}
        pairs |= {peer.name: [run_peer(peer, fix, each) for each in releases] for peer in peers}
        for name, (before, after) in pairs.items():
            is_found, ratio = bool(before.fault - after.fault), before.seconds / plain.seconds
            is_false = after.reports > 0 and fix.commit in FALSE.get(name, ())
            results[name].append((is_found, after.reports > 0, is_false, ratio))
            counts = f"{before.reports} reports, then {after.reports}"
            print(f"{fix.commit} {name}: {is_found}, {counts}, {ratio:.1f}x", file=sys.stderr)
    lines = {peer.name: peer.lines_of_set_up() for peer in PEERS}
    rows = []
    for name, verdicts in results.items():
        found, reported, false, ratios = zip(*verdicts)
        time = f"{statistics.median(ratios):.1f}"
        rows.append((name, sum(found), sum(reported), sum(false), lines.get(name, 1), time))
    head = ("tool", "found", "fixed releases with a report", "false", "lines of set-up", "time")
    print_table(head, *rows)


if __name__ == "__main__":
    main()
