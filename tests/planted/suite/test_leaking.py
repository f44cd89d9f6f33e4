"""Each test passes, and loses something. tests/e2e/test_suite.py has what each must show."""

import contextlib
import mmap
import os
import threading
import unittest

import extension
import numpy as np
import pytest

HISTORY = []
SETTINGS = {"scale": 2}
SPARE = (SETTINGS,) * 10
NEVER = threading.Event()


@pytest.fixture(scope="module")
def table():
    return np.ones(4)


@pytest.fixture
def careless():
    yield
    with pytest.raises(ValueError, match="refused"):
        extension.loses_block_when_empty(np.ones(0))


def test_error_path():
    with pytest.raises(TypeError):
        extension.add_and_keep(np.ones(4), np.ones(4, complex))


@pytest.mark.parametrize("size", [0, 1])
def test_small_block(size):
    with contextlib.suppress(ValueError):
        extension.loses_block_when_empty(np.ones(size))


def test_in_a_fixture(careless):
    pass


def test_global_list():
    HISTORY.append(np.ones(100))


def test_global_object():
    extension.keeps(SETTINGS)


def test_lasting_fixture(table):
    extension.keeps(table)


def test_descriptor():
    os.open(__file__, os.O_RDONLY)


def test_thread():
    threading.Thread(target=NEVER.wait, name="forgotten", daemon=True).start()


def test_mapping():
    extension.keeps(mmap.mmap(-1, 4096))


class TestStealing:
    def test_method(self):
        extension.steals(SETTINGS)


class Case(unittest.TestCase):
    def setUp(self):
        self.array = np.ones(0)

    def test_case(self):
        with pytest.raises(ValueError, match="refused"):
            extension.loses_block_when_empty(self.array)
