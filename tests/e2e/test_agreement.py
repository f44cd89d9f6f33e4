"""The same calls of tests/planted/faults.c as tests, as checks and in exchanges."""

import json
import sys

import pytest

import cli

LOST, SURPLUS, STOLEN = "heap-growth", "owner-leak", "stolen-reference"
# Each call, and the rules that it breaks.
CALLS = {
    "block": ("faults.lose_block(40)", {LOST}),
    "error_path": ("refused(faults.lose_when_refusing, 'text')", {LOST}),
    "chain": ("faults.lose_chain(10)", {LOST}),
    "object": ("faults.lose_object('list')", {LOST}),
    "mapping": ("faults.lose_mapping(4096)", {LOST}),
    "on_a_thread": ("faults.lose_on_thread(256)", {LOST}),
    "slot": ("faults.Holder()[1]", {LOST}),
    "global": ("faults.keep_argument(KEPT)", {SURPLUS}),
    "local": ("faults.keep_argument([1, 2])", {SURPLUS}),
    "secret": ("faults.keep_secret()", {SURPLUS}),
    "module": ("faults.keep_module('os')", {SURPLUS}),
    "type": ("faults.Table()", {SURPLUS}),
    "type_and_block": ("faults.Table(), faults.lose_block(40)", {SURPLUS, LOST}),
    "robbed_global": ("faults.return_borrowed(ROBBED[0])", {STOLEN}),
    "robbed_local": ("faults.return_borrowed_item([bytearray(3)])", {STOLEN}),
    "freed_twice": ("faults.free_twice(4000)", {"double-release"}),
    "used": ("faults.use_block(40)", set()),
    "ring": ("faults.hold_in_ring(9)", set()),
    "first_use": ("faults.hold_lazily()", set()),
    "deque": ("RECENT.append(faults.Holder(KEPT))", set()),
    "lru_cache": ("cached(next(NUMBERS))", set()),
    "block_beside_caches": (
        "RECENT.append(cached(next(NUMBERS))), faults.lose_block(40)",
        {LOST},
    ),
}
PREAMBLE = """
import collections, contextlib, functools, itertools, os
import faults

KEPT, ROBBED, NUMBERS = [1], [[2]] * 10, itertools.count()
RECENT = collections.deque(maxlen=10_000_000)
cached = functools.lru_cache(10_000_000)(faults.Holder)

def refused(function, argument):
    with contextlib.suppress(TypeError):
        function(argument)
"""
ADAPTER = """
import lifetime_check, numpy
adapter = lifetime_check.Adapter("mine")
for name, call in list(globals().items()):
    if name.startswith("call_"):
        take = lambda source, call=call: (call(), numpy.from_dlpack(source))[1]
        adapter.imports("dlpack-object-legacy", take, function=name, entry=name)
"""
OPTIONS = ("--python", sys.executable, "--iterations", 500)


def source_with(prefix):
    return PREAMBLE + "".join(
        f"def {prefix}{name}(): {call}\n" for name, (call, _) in CALLS.items()
    )


def rules_by_name(pairs, prefix):
    found = {name: set() for name in CALLS}
    for function, broken in pairs:
        found[function.rpartition(prefix)[2]].add(broken["rule"])
        assert broken["severity"] == "error", function
    return found


def expected():
    return {name: rules for name, (_, rules) in CALLS.items()}


def test_as_tests(faults, write, tmp_path):
    write("test_mine.py", source_with("test_"))
    cli.run_pytest(tmp_path, "--lifetimes", "--lifetimes-json=run.json", path=[faults])
    cases = json.loads((tmp_path / "run.json").read_text())["cases"]
    pairs = [(case["id"], broken) for case in cases for broken in case.get("violations", ())]
    assert rules_by_name(pairs, "::test_") == expected()


def test_as_checks(faults, write):
    result = cli.run(write("mine.py", source_with("check_")), *OPTIONS, env={"PYTHONPATH": faults})
    pairs = [(finding["function"], finding) for finding in result.findings]
    assert rules_by_name(pairs, "check_") == expected(), result.out


def test_in_a_librarys_exchanges(faults, write):
    adapter = write("mine.py", source_with("call_") + ADAPTER)
    result = cli.run(adapter, *OPTIONS, only=["*/drop/vector"], env={"PYTHONPATH": faults})
    pairs = [(finding["function"], finding) for finding in result.findings]
    assert rules_by_name(pairs, "call_") == expected(), result.out


@pytest.mark.parametrize("name", ["block", "secret", "type_and_block", "robbed_local", "deque"])
def test_in_a_functions_exchanges(faults, module, name):
    source = f"{PREAMBLE}def take(array): {CALLS[name][0]}"
    options = {"only": ["*/buffer/drop/vector"], "env": {"PYTHONPATH": faults}}
    result = module(source, "--iterations", 500, function="take", **options)
    assert result.rules == CALLS[name][1], result.out
