"""What could slip past the meters gives a finding, or is reported as not checked."""

import ctypes.util
import subprocess
import sys
from pathlib import Path

import pytest

import cli

ONE = ["*object-legacy/drop/vector"]


def test_a_function_that_wears_out_is_not_checked_and_spoils_no_other_case(module):
    source = """
        import itertools
        calls = itertools.count()
        def f(array):
            if next(calls) >= 300:
                raise MemoryError("the pool is empty")
    """
    result = module(source, "--via", "numpy", function="f", only=[*ONE, "*legacy/drop/int??"])
    first, *others = result.report["cases"]
    assert (first["tensor"], first["status"]) == ("vector", "skipped")
    assert "began to refuse" in first["reason"]
    assert (result.status, "the pool is empty" in result.err) == (3, True)
    assert "refused" not in {case["status"] for case in others}
    assert result.not_checked > 0


def test_turns_that_are_refused_now_and_then_are_reported(module):
    source = """
        import itertools
        calls = itertools.count(1)
        def f(array):
            1 / (next(calls) % 37)
    """
    result = module(source, "--via", "numpy", function="f", only=ONE)
    assert "some turns of the loop were refused" in result.out
    assert result.not_checked == 1


@pytest.fixture(scope="module")
def jemalloc():
    bundled = Path(sys.prefix, "lib/libjemalloc.so.2")
    found = bundled if bundled.exists() else ctypes.util.find_library("jemalloc")
    assert found, "ci/test installs jemalloc"
    return found


@pytest.fixture
def allocating(module, tmp_path):
    """Checks a function of tests/planted/unmetered.cpp, which ctypes loads with these flags."""

    def run(function, flags="os.RTLD_NOW", *options, env=None, when="load"):
        library = tmp_path / "libunmetered.so"
        source = cli.ROOT / "tests/planted/unmetered.cpp"
        subprocess.run(["g++", "-shared", "-fPIC", *options, source, "-o", library], check=True)
        source = f"""
            import ctypes, functools, os
            opened = ctypes.CDLL(None).dlopen
            opened.restype = ctypes.c_void_p
            @functools.cache
            def library():
                return ctypes.CDLL(None, handle=opened({bytes(library)!r}, {flags}))
            {"library()" if when == "load" else ""}
            def f(array):
                library().{function}()
        """
        return module(source, "--via", "numpy", function="f", only=ONE, env=env)

    return run


DEEP = "os.RTLD_NOW | os.RTLD_DEEPBIND"


@pytest.mark.parametrize("function", ["by_malloc", "by_new", "balanced"])
@pytest.mark.parametrize("how", ["jemalloc", "deep", "deep-lazy", "deep-at-first-call"])
def test_calls_that_pass_the_counter_by_are_sent_through_it(allocating, jemalloc, how, function):
    result = {
        "jemalloc": lambda: allocating(function, env={"LD_PRELOAD": jemalloc}),
        "deep": lambda: allocating(function, DEEP),
        "deep-lazy": lambda: allocating(function, "os.RTLD_LAZY | os.RTLD_DEEPBIND", "-Wl,-z,lazy"),
        "deep-at-first-call": lambda: allocating(function, DEEP, when="call"),
    }[how]()
    assert "blind_spots" not in result.report["targets"][0]
    if function == "balanced":
        assert (result.status, result.findings) == (0, [])
    else:
        cost = result.only(rule="heap-growth", severity="error")["costs"][0]
        assert cost["blocks_per_exchange"] == pytest.approx(1, abs=0.01)


def test_libcs_own_count_sees_a_call_through_a_pointer(allocating):
    finding = allocating("by_pointer").only(rule="heap-growth", severity="error")
    assert "past the heap counter" in finding["detail"]


@pytest.mark.parametrize(
    ("flags", "options", "words"),
    [(DEEP, (), "of libc.so.6"), ("os.RTLD_NOW", ("-DWITH_MALLOCX",), "mallocx of libjemalloc")],
)
def test_an_allocator_that_cannot_be_metered_is_named(allocating, jemalloc, flags, options, words):
    result = allocating("balanced", flags, *options, env={"LD_PRELOAD": jemalloc})
    assert "the heap of libunmetered.so: it calls" in result.out
    assert words in result.out
    assert result.not_checked == 1


@pytest.mark.parametrize(
    ("habit", "lifecycle", "function"),
    [
        ("reallocates", "own-export-mutated.grow", "grow"),
        ("reallocates-in-export", "own-export-first", "give"),
    ],
)
def test_realloc_under_an_export_is_a_free(unruly, habit, lifecycle, function):
    result = unruly(habit, only=[f"*/{lifecycle}/vector"])
    assert result.keys == {f"error dangling-export producer {function}"}


@pytest.mark.parametrize(
    ("habit", "rules"),
    [("", set()), ("shares-shape", {"wrong-data"}), ("swaps-unlike", {"early-release"})],
)
def test_a_consumer_that_mixes_up_two_tensors_is_caught(unruly, habit, rules):
    assert unruly(habit, only=["*/two-shapes*/vector"]).rules == rules


def test_a_run_that_saw_everything_says_so():
    assert cli.run(only=["*/drop/vector"]).not_checked == 0


def test_every_report_has_the_same_count_of_what_was_not_checked(tmp_path):
    files = {option: tmp_path / option for option in ("junit", "markdown", "html")}
    options = [f"--{option}={file}" for option, file in files.items()]
    result = cli.run("--under", "asan", *options, only=["*/drop/vector"])
    assert (result.report["summary"]["passed"], result.not_checked) == (2, 2)
    assert all("2 not checked in full" in file.read_text() for file in files.values())


@pytest.mark.parametrize(
    ("sync", "words"),
    [
        ("kept.append(object())", "it grows in an empty loop"),
        ("kept.__delitem__(slice(-50, None))", "it missed a planted leak"),
    ],
)
def test_a_meter_that_fails_its_own_test_is_off(write, sync, words):
    source = f"""
        from lifetime_check import Adapter
        kept = [object() for _ in range(10_000)]
        adapter = Adapter("a", sync=lambda: {sync})
        adapter.imports("buffer", memoryview)
    """
    result = cli.run(
        write("adapter.py", source), "--python", sys.executable, only=["*/drop/vector"]
    )
    assert f"the heap meter is off: {words}" in result.out
    assert (result.findings, result.not_checked) == ([], 1)


def test_an_owner_that_serves_once_is_judged_and_its_loop_is_not(module):
    source = """
        import numpy
        def make():
            return numpy.ones(4).__dlpack__()
    """
    result = module(source, "--make", "mine:make", only=["*legacy/own-export-repeated/*"])
    assert (result.report["summary"]["passed"], result.not_checked) == (1, 1)
    assert "the loop measured nothing" in result.out


def test_the_adapters_counter_sees_a_private_pool_grow(write):
    source = """
        from lifetime_check import Adapter
        in_use = [1000]
        def take(source):
            in_use[0] += 1
            return memoryview(source)
        adapter = Adapter("a", counter=lambda: in_use[0])
        adapter.imports("buffer", take)
    """
    result = cli.run(
        write("adapter.py", source), "--python", sys.executable, only=["*/drop/vector"]
    )
    assert result.only(rule="heap-growth")["costs"][0]["counter_per_exchange"] == 1


def test_an_exchange_table_that_is_no_capsule_is_named(module):
    source = """
        class Tensor:
            __dlpack_c_exchange_api__ = 1234
        def from_dlpack(source):
            return source.__dlpack__()
    """
    assert "is no capsule named dlpack_exchange_api" in module(source, only=["*/drop/vector"]).out
