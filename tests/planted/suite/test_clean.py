"""Tests that make memory rise for a while, or make pytest keep things, and lose nothing."""

import collections
import concurrent.futures
import functools
import itertools
import logging
import re
import subprocess
import sys
import tempfile
import unittest
import warnings
from pathlib import Path
from unittest import mock

import extension
import numpy as np
import pytest

numbers = itertools.count(1000)
recent = collections.deque(maxlen=300)
first_ones = {}
runs = []
pool = concurrent.futures.ThreadPoolExecutor(4)


@functools.lru_cache(maxsize=128)
def table(size):
    return np.ones(size)


@pytest.fixture(scope="module")
def lasting():
    return np.ones(4)


@pytest.fixture
def brief(lasting):
    return lasting + 1


def test_caches():
    number = next(numbers)
    recent.append(table(number))
    if len(first_ones) < 100:
        first_ones[number] = [number]
    assert re.fullmatch(f"a{{{number}}}", "a" * number)


def test_logging(caplog):
    logging.getLogger("planted").warning("%s", np.ones(4))
    assert caplog.records


def test_output(capsys, record_property):
    record_property("size", next(numbers))
    print("captured")
    assert capsys.readouterr().out
    print("left for the report", file=sys.stderr)


def test_patching(monkeypatch, tmp_path):
    monkeypatch.setenv("PLANTED", str(next(numbers)))
    monkeypatch.syspath_prepend(tmp_path)
    with mock.patch("os.getcwd") as patched:
        assert patched is sys.modules["os"].getcwd


def test_files(tmp_path):
    with tempfile.TemporaryDirectory() as folder:
        for place in (tmp_path, Path(folder)):
            assert not (place / "file").exists()
            (place / "file").write_text("words")


def test_warnings():
    warnings.warn(f"number {next(numbers)}", stacklevel=1)
    with pytest.warns(DeprecationWarning, match="old"):
        warnings.warn("old", DeprecationWarning, stacklevel=1)


def test_raises(brief):
    with pytest.raises(TypeError) as raised:
        extension.add_cleanly(brief, np.ones(4, complex))
    assert raised.traceback


def test_threads_and_programs():
    assert list(pool.map(abs, range(-8, 0)))
    assert subprocess.run(["/bin/true"], check=False).returncode == 0


class TestState:
    def test_on_self(self):
        self.items = [*getattr(self, "items", []), object()]
        assert len(self.items) == 1


class Case(unittest.TestCase):
    def test_subtests(self):
        for size in range(2):
            with self.subTest(size=size):
                assert np.ones(size).size == size


def test_only_once():
    runs.append(1)
    assert len(runs) == 1


def test_after_that_one():
    assert len(runs) <= 1


@pytest.mark.skip
def test_skipped():
    raise AssertionError


@pytest.mark.lifetimes(False)
def test_exempt():
    assert extension.never_freed() is not None
