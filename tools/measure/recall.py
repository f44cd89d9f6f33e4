#!/usr/bin/env python3
"""Prints the recall tables of docs/evidence.md, from the fixes in recall.toml.

Arguments choose projects, releases such as `msgspec-0.21.1`, or commits. Reports are kept in
build/recall, and only missing ones are made: `--again` makes the chosen ones anew.
It needs Python 3.11.4 or later, micromamba or conda, and for nanobind CMake, Ninja and g++.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import tomllib
from recall_releases import Release, default_python

TABLE = tomllib.loads(Path(__file__).with_name("recall.toml").read_text(encoding="utf-8"))
MOST_TESTS_WHEN_FIXED = 3
PLAIN, DEEP = "--lifetimes", "--lifetimes-deep"


class Fix(NamedTuple):
    project: str
    commit: str
    faulty: str
    fixed: str
    tests: list[str]
    fault: str
    kind: str
    shows: list[str]
    python: str = ""
    miss: str = "not explained"

    def release(self, version: str) -> Release:
        python = self.python or default_python(self.project, self.faulty)
        return Release(self.project, version, python)


class Sighting(NamedTuple):
    """Sorts the best first."""

    is_deep: bool
    is_warning: bool
    test: str


FIXES = [Fix(**row) for row in TABLE["fix"]]


def words_of(violation: dict[str, Any]) -> Iterator[tuple[bool, str]]:
    """A violation may have stacks from several twins: each is judged with its own trigger."""
    stacks: dict[str, list[str]] = defaultdict(list)
    for stack in violation.get("stacks", ()):
        stacks[stack.get("when", "")] += stack["frames"]
    for when, frames in (stacks or {"": []}).items():
        own = () if when else (violation.get("when", ""), violation["detail"])
        yield (
            bool(when or violation.get("deep")),
            "\n".join((violation["function"], when, *own, *frames)),
        )


def sightings(fix: Fix, report: dict[str, Any]) -> list[Sighting]:
    return sorted(
        Sighting(is_deep, violation["severity"] != "error", case["test"])
        for case in report["cases"]
        for violation in case.get("violations", ())
        if violation["rule"] in TABLE["kinds"][fix.kind]
        for is_deep, words in words_of(violation)
        if all(re.search(pattern, words) for pattern in fix.shows)
    )


class Runs:
    """Makes each report once, and keeps it."""

    def __init__(self, *, again: bool) -> None:
        self.again = again
        self.made: set[Path] = set()

    def report(self, release: Release, tests: Iterable[str], option: str) -> dict[str, Any]:
        tests = sorted(set(tests))
        name = hashlib.sha256(" ".join(tests).encode()).hexdigest()[:8]
        file = release.home / f"{option.strip('-')}-{name}.json"
        log = file.with_suffix(".log")
        if not file.exists() or (self.again and file not in self.made):
            file.unlink(missing_ok=True)
            options = [*release.checking(tests), option, f"--lifetimes-json={file}"]
            outcome = release.run(tests, options)
            log.write_text(outcome.output, encoding="utf-8")
            print(f"{log}: status {outcome.status}, {outcome.seconds:.0f} s", file=sys.stderr)
            self.made.add(file)
        report: dict[str, Any] = json.loads(file.read_bytes()) if file.exists() else {}
        if not report.get("cases"):
            file.unlink(missing_ok=True)
            raise SystemExit(f"no test was checked; see {log}")
        return report

    def find(self, fix: Fix, together: list[Fix], option: str) -> Sighting | None:
        """The fault in the faulty release, unless the fixed one has the like."""
        tests = (test for other in together for test in other.tests)
        seen = sightings(fix, self.report(fix.release(fix.faulty), tests, option))
        if not seen:
            return None
        showing = list(dict.fromkeys(name_in_folder(each.test) for each in seen))
        after = self.report(fix.release(fix.fixed), showing[:MOST_TESTS_WHEN_FIXED], option)
        if sightings(fix, after):
            print(f"{fix.commit}: the fixed release has the finding too", file=sys.stderr)
            return None
        return seen[0]

    def judge(self, fix: Fix, *, deep: bool) -> Sighting | None:
        """A deep run finds all that a plain one does, so only what is still missed gets one."""
        faulty = fix.release(fix.faulty)
        together = [other for other in FIXES if other.release(other.faulty) == faulty]
        seen = self.find(fix, together, PLAIN)
        if seen or not deep:
            return seen
        missed = [other for other in together if not self.find(other, together, PLAIN)]
        seen = self.find(fix, missed, DEEP)
        return seen and seen._replace(is_deep=True)


def name_in_folder(test: str) -> str:
    file, separator, rest = test.partition("::")
    return Path(file).name + separator + rest


def print_table(*rows: Sequence[object]) -> None:
    head, *body = ("| " + " | ".join(map(str, row)) + " |" for row in rows)
    print(head, "|---" * len(rows[0]) + "|", *body, "", sep="\n")


def print_projects(results: list[tuple[Fix, Sighting | None]]) -> None:
    rows = []
    for project in (*dict.fromkeys(fix.project for fix, _ in results), "all"):
        own = [seen for fix, seen in results if project in (fix.project, "all")]
        found = [seen for seen in own if seen]
        plain = sum(not seen.is_deep for seen in found)
        warnings = sum(seen.is_warning for seen in found)
        rows.append((project, len(own), plain, len(found), warnings, len(own) - len(found)))
    print_table(
        ("project", "fixes", "found plainly", "plainly or deep", "of those, warnings", "missed"),
        *rows,
    )


def print_misses(missed: list[Fix]) -> None:
    groups: dict[str, list[str]] = defaultdict(list)
    for fix in missed:
        groups[fix.miss].append(f"{fix.project} {fix.commit}")
    order = sorted(groups, key=lambda need: -len(groups[need]))
    needs = TABLE["misses"]
    rows = ((needs.get(need, need), len(groups[need]), ", ".join(groups[need])) for need in order)
    print_table(("a miss needs", "misses", "fixes"), *rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chosen", nargs="*")
    parser.add_argument("--again", action="store_true")
    parser.add_argument("--plain", action="store_true", help="make no deep run")
    arguments = parser.parse_args()
    runs = Runs(again=arguments.again)
    results = []
    for fix in FIXES:
        names = {fix.project, fix.commit, f"{fix.project}-{fix.faulty}"}
        if arguments.chosen and names.isdisjoint(arguments.chosen):
            continue
        seen = runs.judge(fix, deep=not arguments.plain)
        results.append((fix, seen))
        verdict = "missed"
        if seen:
            verdict = (
                f"{'deep' if seen.is_deep else 'plain'} {'warning' if seen.is_warning else 'error'}"
            )
        print(f"{fix.project} {fix.commit}: {verdict}: {fix.fault}", file=sys.stderr)
    if not results:
        parser.error("no fix has such a project, release or commit")
    print_projects(results)
    print_misses([fix for fix, seen in results if not seen])
    for reason in ("never_released", "without_tests"):
        print(f"left out, {reason.replace('_', ' ')}: {sum(map(len, TABLE[reason].values()))}")


if __name__ == "__main__":
    main()
