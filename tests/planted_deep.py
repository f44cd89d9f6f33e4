"""What `pytest --lifetimes-deep` must say of tests/planted/hidden.c."""

import json
import re
import shutil

import cli
import planted_suite

PLANTED = cli.ROOT / "tests/planted"
# By function: the severity, the rule, and a part of what was different.
FAULTS = {
    "pair_up": ("warning", "heap-growth", "an allocation fails"),
    "unchecked": ("warning", "crash", "an allocation fails"),
    "silent": ("warning", "exception-lost", "an allocation fails"),
    "wrap_twice": ("warning", "double-release", "an allocation fails"),
    "is_odd": ("warning", "heap-growth", "small ints"),
    "enqueue": ("warning", "heap-growth", "another function"),
    "Walker.__next__": ("error", "use-after-release", "between two steps"),
    "call_with": ("error", "heap-growth", "which it calls, raises"),
    "ask": ("error", "heap-growth", "the result of __call__"),
    "total": ("error", "owner-leak", "item 1 of argument 1 is"),
    "doubled": ("error", "heap-growth", "argument 1 is an object()"),
    "is_even": ("error", "heap-growth", "has only __int__"),
    "initial": ("error", "crash", "a surrogate"),
    "length_of_name": ("error", "stolen-reference", "copies that nothing else holds"),
    "first_if_true": ("error", "use-after-release", "empties the arguments"),
    "is_true": ("error", "exception-lost", "__bool__ of argument 1 raises"),
    "inner": ("error", "exception-lost", "__bool__ of argument 1 raises"),
    "copy_name": ("error", "memory-error", "longer"),
    "peek_at": ("error", "handle-growth", "argument 1 is an object()"),
    "after_password": ("error", "crash", "argument 2 is"),
    "view": ("error", "dangling-export", "the result is read"),
    "window": ("error", "dangling-export", "the result is read"),
    "remember": ("error", "heap-growth", "repeated"),
    "from_pool": ("error", "rss-growth", "repeated"),
    "peek": ("error", "handle-growth", "repeated"),
    "spawn": ("error", "handle-growth", "repeated"),
    "Once.__init__": ("error", "owner-leak", "a second time"),
    "Opaque": ("error", "uncollectable-cycle", "`item`"),
    "Typeless": ("error", "uncollectable-cycle", "subclassed"),
    "Tracked.tp_dealloc": ("error", "use-after-release", "runs the collector"),
    "Comparable.tp_richcompare": ("error", "use-after-release", "empties the container"),
    "Bare.__new__": ("error", "crash", "by __new__ alone"),
    "Bare.item": ("error", "crash", "is deleted"),
    "Undeletable.item": ("error", "crash", "is deleted"),
    "Late.item": ("error", "use-after-release", "uses the receiver again"),
}
# The words of the comments in the sources, and the titles of the stacks that they stand for.
TITLES = {"made": "allocation", "fails": "failed", "again": "freed again"}


def prepare(python, folder, fault):
    planted_suite.build_extension(python, folder, "hidden", options=[f"-DFAULT={fault}"])
    shutil.copy(PLANTED / "deep/test_ordinary.py", folder)


def run_deep(folder, *options, **more):
    result = cli.run_pytest(
        folder, "--lifetimes-deep", "--lifetimes-json=run.json", *options, **more
    )
    result.report = json.loads((folder / "run.json").read_text())
    return result


def marked_lines(source):
    """For each comment such as `// made: pair_up`: the function, the title and "FILE:LINE"."""
    for number, line in enumerate(source.read_text().splitlines(), 1):
        if mark := re.search(r"(?://|#) (\w+): (\w+)$", line):
            yield mark[2], TITLES.get(mark[1], mark[1]), f"{source.name}:{number}"


def assert_lines_are_named(result, source):
    for function, title, line in marked_lines(source):
        stacks = [
            stack
            for finding in result.findings
            if function in finding["function"].split(".")
            for stack in finding["stacks"]
        ]
        named = [stack.get("source", "") for stack in stacks if stack["title"] == title]
        assert any(place.endswith(line) for place in named), (function, title, line, stacks)


def assert_exactly_the_faults_are_found(result, unseen=()):
    found = {one["function"].removeprefix("hidden."): one for one in result.findings}
    expected = {name: fault for name, fault in FAULTS.items() if name not in unseen}
    assert (found.keys(), len(result.findings)) == (expected.keys(), len(expected)), result.out
    for name, (severity, rule, when) in expected.items():
        assert (found[name]["severity"], found[name]["rule"]) == (severity, rule), name
        assert when in found[name]["trigger"], name
