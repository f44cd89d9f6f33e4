"""Arrow streams, nested arrays, sources with several protocols, and NumPy arrays."""

import subprocess
import sys
import sysconfig

import pytest

import cli

TABLES = """
    import exchanges

    class Table:
        def __init__(self):
            self.table = exchanges.new_table()
        def __arrow_c_array__(self, requested_schema=None):
            return exchanges.export_array(self.table)
        def __arrow_c_stream__(self, requested_schema=None):
            return exchanges.export_stream(self.table)
"""

# The function, its fault, the rule, and a part of what is seen.
CONSUMERS = [
    ("drain", "keeps-empty-batch", "missed-release", "batch 1: release calls 0"),
    ("drain", "keeps-failed-stream", "missed-release", "stream: release calls 0"),
    ("drain", "keeps-schema-of-nothing", "missed-release", "schema: release calls 0"),
    ("drain", "keeps-batch-on-error", "missed-release", "batch 1: release calls 0"),
    ("drain", "releases-batch-twice", "double-release", "batch 0: release calls 2"),
    ("drain", "does-not-mark", "double-release", "without being marked released"),
    ("drain", "calls-released-stream", "use-after-release", "stream: it was touched"),
    ("drain", "stays-in-capsule", "use-after-release", "the struct in the capsule"),
    ("first_child", "reads-released-metadata", "use-after-release", "schema, metadata: it"),
    ("first_child", "reads-released-validity", "use-after-release", "child 2, validity: it"),
    ("first_child", "keeps-dictionary-array", "missed-release", "array: release calls 0"),
    ("first_child", "keeps-moved-child", "missed-release", "child 0: release calls 0"),
    ("first_child", "releases-child-in-place", "protocol", "a child in place"),
    ("fall_back", "keeps-first-protocol", "missed-release", "deleter calls 0"),
    ("fall_back", "keeps-unused-buffer", "missed-release", "never ended"),
    ("fall_back", "releases-refused-buffer", "double-release", "has not acquired"),
]
PATHS = {"drain": "arrow-stream", "first_child": "arrow", "fall_back": "dlpack-object-legacy"}

PRODUCERS = [
    ("arrow", "frees-name", "dangling-export", "schema, child 0, name was freed"),
    ("arrow", "parent-owns-validity", "dangling-export", "child 2, validity was freed"),
    ("arrow", "negative-length", "protocol", "child 1 has a negative length"),
    ("arrow", "child-is-null", "protocol", "lacks its child 1"),
    ("arrow", "no-children", "protocol", "lacks its child 0"),
    ("arrow", "more-children", "protocol", "child 0 has 1 children"),
    (
        "arrow-stream",
        "batch-dies-with-stream",
        "dangling-export",
        "batch 0, child 1, validity was freed",
    ),
    (
        "arrow-stream",
        "reuses-buffer",
        "dangling-export",
        "batch 0, child 1, validity was overwritten",
    ),
    ("arrow-stream", "loses-unread", "heap-growth", "lost"),
    ("arrow-stream", "loses-partly-read", "heap-growth", "lost"),
    ("arrow-stream", "does-not-mark", "protocol", "does not mark"),
    ("arrow-stream", "null-callback", "protocol", "get_next is NULL"),
    ("arrow-stream", "negative-length", "protocol", "batch 0, child 1 has a negative length"),
]


@pytest.fixture(scope="session")
def exchanges(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exchanges")
    sources = (cli.ROOT / "tests/planted").glob("arrow_*.c")
    options = ("-shared", "-fPIC", "-g", f"-I{sysconfig.get_path('include')}")
    subprocess.run(["gcc", *options, *sources, "-o", folder / "exchanges.so"], check=True)
    return folder


@pytest.fixture
def consumer(exchanges):
    def run(function, fault="", only=()):
        target = f"python:exchanges:{function}"
        return cli.run(
            target,
            "--python",
            sys.executable,
            "--iterations",
            500,
            only=only,
            env={"PLANTED": fault},
            cwd=exchanges,
        )

    return run


@pytest.fixture
def producer(exchanges, module):
    def run(fault, only):
        env = {"PLANTED": fault, "PYTHONPATH": exchanges}
        return module(TABLES, "--make", "mine:Table", "--iterations", 500, only=only, env=env)

    return run


@pytest.mark.parametrize(("function", "fault", "rule", "seen"), CONSUMERS)
def test_a_faulty_consumer_has_one_finding(consumer, function, fault, rule, seen):
    tensor = "matrix" if fault == "keeps-first-protocol" else "vector"
    result = consumer(function, fault, [f"*/{PATHS[function]}/*/{tensor}"])
    assert (result.status, result.keys) == (1, {f"error {rule} consumer {function}"}), result.out
    assert seen in result.findings[0]["detail"]


@pytest.mark.parametrize("function", PATHS)
def test_a_correct_consumer_is_quiet(consumer, function):
    result = consumer(function)
    assert (result.status, result.findings) == (0, []), result.out
    assert result.report["summary"]["passed"] > 100


@pytest.mark.parametrize(("path", "fault", "rule", "seen"), PRODUCERS)
def test_a_faulty_producer_has_one_finding(producer, path, fault, rule, seen):
    result = producer(fault, [f"*/{path}/*"])
    assert (result.status, result.rules, len(result.findings)) == (1, {rule}, 1), result.out
    assert seen in result.findings[0]["detail"]


def test_a_correct_producer_is_quiet(producer):
    result = producer("", ["*/arrow*"])
    assert (result.status, result.findings) == (0, []), result.out
    assert result.report["summary"]["passed"] > 25


def test_a_stream_without_end_is_read_only_so_far(producer):
    result = producer("no-end", ["*/arrow-stream/own-export-first/*"])
    assert (result.status, result.not_checked) == (0, 1)
    assert "it did not come in 1,000 batches" in result.out


ARRAYS = """
    import ctypes, numpy

    def from_numpy(array):
        if array.dtype.kind not in "fiu" or not array.flags.c_contiguous or not array.size:
            raise TypeError("only plain numbers")
        memory = (ctypes.c_char * array.nbytes).from_address(array.ctypes.data)
        memory.owner = {owner}
        return numpy.frombuffer(memory, {dtype}).reshape(array.shape)
"""


@pytest.mark.parametrize(
    ("owner", "dtype", "rules", "trigger"),
    [
        ("array", "array.dtype", set(), ""),
        ("array", "array.dtype.name", {"wrong-data"}, "a byte-swapped array"),
        (
            "None if type(array.base) is numpy.ndarray else array",
            "array.dtype",
            {"early-release"},
            "a view of another array",
        ),
    ],
)
def test_arrays_are_lent_swapped_and_as_views(module, owner, dtype, rules, trigger):
    result = module(ARRAYS.format(owner=owner, dtype=dtype), only=["*/ndarray/*/vector"])
    assert result.rules == rules, result.out
    assert all(trigger in finding["trigger"] for finding in result.findings)


def test_without_numpy_its_path_is_not_checked(module, write):
    write("blocked/numpy.py", "raise ImportError('absent')")
    only = ["*/drop/vector"]
    result = module("def f(source): pass", function="f", only=only, env={"PYTHONPATH": "blocked"})
    assert result.status == 0
    assert "ndarray: the interpreter has no NumPy" in result.out


TERMS = """
    import numpy

    class Array:
        def __init__(self):
            self.array = numpy.ones(4)
        def __dlpack__(self, **keywords):
            {change}
            return self.array.__dlpack__(**keywords)
"""


@pytest.mark.parametrize(
    ("change", "seen"),
    [
        ("keywords.pop('dl_device', None)", "asked for another device"),
        ("keywords['copy'] = True", "with copy=False is a copy"),
    ],
)
def test_an_export_that_ignores_a_keyword_is_a_warning(module, change, seen):
    only = ["*object-versioned/own-export-no-copy/*", "*object-versioned/own-export-other-device/*"]
    result = module(TERMS.format(change=change), "--make", "mine:Array", only=only)
    assert result.keys == {"warning protocol producer __dlpack__"}
    assert seen in result.findings[0]["detail"]
