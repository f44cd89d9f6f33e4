"""The harness changes nothing that it observes, and blames nobody for its own doing."""

import sys

import pytest

import cli

OWN = ("*/own-export-outlives/*", "*/own-export-several/*")


def test_a_file_behind_the_made_array_stays_as_it_is(module, tmp_path):
    data = tmp_path / "data.bin"
    data.write_bytes(bytes(range(64)))
    source = """
        import numpy
        def make():
            return numpy.memmap("data.bin", dtype="uint8", mode="r+")
    """
    result = module(source, "--make", "mine:make")
    assert (result.status, result.findings) == (0, [])
    assert result.report["summary"]["passed"] > 20
    assert data.read_bytes() == bytes(range(64))


@pytest.mark.parametrize("choice", ["0", "next(turns) % 3", "next(turns) % 8"])
def test_shared_tables_are_neither_written_to_nor_taken_for_reused_memory(module, choice):
    source = f"""
        import itertools, os, numpy
        tables, turns = numpy.zeros((8, 16)), itertools.count()
        def make():
            if tables.any():
                os.abort()
            return tables[{choice}]
    """
    result = module(source, "--make", "mine:make", only=OWN)
    assert (result.status, result.findings) == (0, [])


def test_memory_that_goes_to_a_new_tensor_is_seen_without_writing_to_it(unruly):
    only = ["*/own-export-outlives/vector"]
    assert unruly("", only=only).findings == []
    finding = unruly("recycles", only=only).only(rule="dangling-export", severity="error")
    assert "given to a new tensor" in finding["detail"]


# An owner without weak references, whose export drops its reference without taking the GIL.
DROPS_WITHOUT_GIL = """
    import ctypes, numpy
    from ctypes import c_char_p, c_void_p, py_object, pythonapi
    signature = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)
    pointer_in = signature(("PyCapsule_GetPointer", pythonapi))
    helper = ctypes.PyDLL({helper!r})
    table = numpy.ones(4)
    class Owner:
        __slots__ = ("payload",)
        def __dlpack__(self, **keywords):
            capsule = table.__dlpack__()
            pythonapi.Py_IncRef(py_object(self))
            helper.adopt(c_void_p(pointer_in(capsule, b"dltensor")), py_object(self))
            return capsule
    def make():
        owner = Owner()
        owner.payload = bytearray(100)
        return owner
"""


@pytest.mark.parametrize(("option", "rules"), [("-DTAKES_GIL", set()), ("-DFAULTY", {"crash"})])
def test_the_last_reference_is_the_exports_to_drop(module, c_adapter, option, rules):
    source = DROPS_WITHOUT_GIL.format(helper=str(c_adapter(option, name="owner_deleter")))
    result = module(source, "--make", "mine:make", only=["*legacy/own-export-on-thread/*"])
    assert result.rules == rules
    assert result.report["summary"]["cases"] == 1


def test_an_owner_without_weak_references_is_still_seen_to_leak(module):
    source = """
        import ctypes, numpy
        class Owner:
            __slots__ = ()
            def __dlpack__(self, **keywords):
                ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))
                return numpy.ones(4).__dlpack__()
    """
    result = module(source, "--make", "mine:Owner", only=["*legacy/own-export-first/*"])
    assert result.keys == {"error owner-leak producer __dlpack__"}


ONE_THREAD = """
    import os, threading, numpy
    def from_dlpack(source):
        if threading.get_ident() != threading.main_thread().ident:
            os.abort()
        return numpy.from_dlpack(source)
"""
# The lifecycles drop, read and race; a pattern for the race alone may have no case.
RACE = ("*object-legacy/????/vector",)


@pytest.mark.parametrize("function", ["", "from_dlpack"])
def test_threads_are_opt_in(module, write, tmp_path, function):
    alone = module(ONE_THREAD, function=function, only=RACE)
    assert (alone.status, alone.findings) == (0, [])
    assert "give --threads" in alone.out
    crash = module(ONE_THREAD, "--threads", function=function, only=RACE).only(rule="crash")
    assert cli.run_printed(crash["replay"], cwd=tmp_path).status == 1
    write("lifetime-check.toml", "threads = true")
    assert module(ONE_THREAD, function=function, only=RACE).rules == {"crash"}
    assert module(ONE_THREAD, "--no-threads", function=function, only=RACE).status == 0


def test_only_a_baseline_that_asked_for_threads_misses_them(tmp_path):
    run = ("python:numpy:from_dlpack", "--python", sys.executable, "--strict", "--baseline")
    assert cli.run(*run, cli.ROOT / "tests/stored/baseline-1-function.toml", only=RACE).status == 0
    newer = tmp_path / "newer.toml"
    assert cli.run(*run, newer, "--threads", "--update-baseline", only=RACE).status == 0
    assert "error[lost-coverage]" in cli.run(*run, newer, only=RACE).out


def test_small_signal_stacks_of_the_targets_own_do_not_overflow(unruly):
    result = unruly("small-signal-stacks", only=["*/drop/vector"])
    assert result.keys == {"error use-after-release consumer take"}
    assert result.findings[0]["confirmation"] == "repeated"


def test_a_refused_tensor_may_be_released_later_on_another_thread(unruly):
    result = unruly("refuses-late", "--strict", only=["*/drop/*int*", "*/*/lanes", "*/drop/vector"])
    assert (result.status, result.findings) == (0, [])
    refused = [case for case in result.report["cases"] if case["status"] == "refused"]
    assert len(refused) > 10
    assert all("released-on-failure" in case["facts"] for case in refused)


@pytest.mark.parametrize("env", [{}, {"NO_FORK": 1}])
def test_what_an_illegal_descriptor_corrupts_stays_in_its_case(unruly, env):
    only = ["*/drop/*", "*/read/*", "*/many-alive/*"]
    result = unruly("corruptible", only=only, env=env)
    failed = {case["tensor"] for case in result.report["cases"] if case["status"] == "failed"}
    assert failed == {"negative-extent"}
    assert result.status == 0
