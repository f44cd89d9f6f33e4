"""python:MODULE:FUNCTION, over the real NumPy."""

import sys

import pytest

import cli

FUNCTIONS = """
    import collections, ctypes
    import numpy

    kept, recent = [], collections.deque(maxlen=5)
    libc = ctypes.CDLL(None)

    def total(array):
        return float(array.sum())

    def identity(array):
        return array

    def scribble(array):
        if array.flags.writeable:
            array[...] = 0

    def image(array):
        if array.shape != (3, 8, 8):
            raise ValueError("not an image")

    def keep(array):
        kept.append(array)

    def remember(array):
        recent.append(array)

    def lose_bytes(array):
        libc.malloc(40)

    def takes_anything(source):
        return numpy.from_dlpack(source).size
"""


@pytest.fixture
def check(write, tmp_path):
    write("mine.py", FUNCTIONS)

    def run(function, *arguments, via=("--via", "numpy"), only=("*/vector", "*/empty*")):
        target = f"python:mine:{function}"
        python = ("--python", sys.executable)
        return cli.run(target, *python, *via, *arguments, only=only, cwd=tmp_path)

    return run


@pytest.mark.parametrize("function", ["total", "identity", "scribble"])
def test_a_correct_function_is_clean(check, function):
    result = check(function, only=())
    assert (result.status, result.findings) == (0, [])
    assert result.report["summary"]["passed"] > 100


def test_without_via_the_function_gets_the_source_itself(check):
    result = check("takes_anything", via=())
    passed = {case["path"] for case in result.report["cases"] if case["status"] == "passed"}
    assert (result.status, result.findings) == (0, [])
    assert passed == {"dlpack-object-legacy", "dlpack-object-versioned", "buffer", "ndarray"}


@pytest.mark.parametrize(
    ("function", "key"),
    [
        ("keep", "error missed-release consumer keep"),
        ("remember", "warning missed-release consumer remember"),
        ("lose_bytes", "error heap-growth consumer lose_bytes"),
    ],
)
def test_what_a_function_keeps_is_blamed_on_it(check, function, key):
    assert check(function, only=["*/drop/vector"]).keys == {key}


def test_a_function_that_refuses_everything_is_not_a_pass(check):
    result = check("image")
    assert result.status == 3
    assert "not an image" in result.err
    assert "--tensor" in result.err


def test_tensor_gives_a_function_the_shape_it_needs(check):
    result = check("image", "--tensor", "float32[3, 8, 8]", only=())
    assert result.status == 0
    assert {case["tensor"] for case in result.report["cases"]} == {"float32-3x8x8"}


def test_the_printed_replay_command_shows_the_finding_again(check, tmp_path):
    (finding,) = check("keep", "--tensor", "int64[2,2]", only=["*/drop/*"]).findings
    again = cli.run_printed(finding["replay"], cwd=tmp_path)
    assert again.status == 1
    assert "error[missed-release]" in again.out


KEEPS = """
    import numpy
    kept = []

    class Tensor:
        def __init__(self, array):
            self.array = array
        def __dlpack__(self, **keywords):
            kept.append(self.array)
            del kept[:-{most}]
            return self.array.__dlpack__(**keywords)

    def from_numpy(array):
        return Tensor(array)
"""


@pytest.mark.parametrize(("most", "severity"), [(3, "warning"), (10**9, "error")])
def test_what_only_a_read_keeps_is_told_from_a_cache(module, most, severity):
    result = module(KEEPS.format(most=most), "--iterations", 500, only=["*/ndarray/read/vector"])
    assert result.only(function="__dlpack__")["severity"] == severity
