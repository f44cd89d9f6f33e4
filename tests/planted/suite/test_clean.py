"""Tests after which memory is held, or counts have moved, and nothing is lost."""

import collections
import concurrent.futures
import functools
import logging
import multiprocessing
import subprocess
import sys
import threading
import tracemalloc
import unittest
import warnings
import weakref
from unittest import mock

import faults
import pytest

HISTORY = []
KEPT = ["kept"]
recent = collections.deque(maxlen=3)
pool = concurrent.futures.ThreadPoolExecutor(4)


@functools.lru_cache(maxsize=128)
def holder_of(number):
    return faults.Holder([number])


@pytest.fixture(autouse=True)
def native_call():
    faults.use_block(100)


@pytest.fixture(scope="module")
def handle():
    number = faults.open_handle(100)
    yield number
    faults.close_handle(number)


@pytest.fixture(scope="module")
def client():
    return mock.Mock()


@pytest.mark.parametrize("number", range(4))
def test_caches(number):
    recent.append(holder_of(number))
    HISTORY.append(faults.Holder(KEPT))


def test_interned_string():
    HISTORY.append([sys.intern("-".join(["made", "now"]))])
    faults.Holder(HISTORY[-1])


def test_pointers_in_disguise():
    assert faults.hold_disguised()


def test_made_at_first_use():
    assert faults.hold_lazily() == {}


@pytest.mark.skipif(not sys.getallocatedblocks(), reason="this allocator counts nothing")
def test_the_interpreter_counts_its_blocks():
    before = sys.getallocatedblocks()
    objects = [object() for _ in range(1000)]
    assert sys.getallocatedblocks() - before > 900
    objects.clear()
    assert sys.getallocatedblocks() - before < 100


def test_handle_in_an_integer(handle):
    assert handle


@pytest.mark.parametrize("callback", [KEPT, print, None])
def test_global_of_the_extension(callback):
    faults.set_callback(callback)


@pytest.mark.parametrize("item", [KEPT, None])
def test_push(item):
    faults.push(item)


@pytest.mark.parametrize("item", [None, KEPT])
def test_pop_leaves_a_stale_pointer(item):
    assert faults.pop() is item


def test_reference_to_the_module_through_its_state():
    assert faults.hold_module_by_state()


def test_cycle_that_the_interpreter_does_not_track(monkeypatch):
    seen = []
    monkeypatch.setattr(sys, "unraisablehook", seen.append)
    faults.report_unraisable(seen)
    assert len(seen) == 1


def test_slots_keep_their_addresses():
    assert faults.Holder() + faults.Holder() is True


def test_cycle_that_the_collector_frees():
    cycle = [faults.Holder(bytearray(10))]
    cycle.append(cycle)


def test_weak_references():
    class Target:
        pass

    target = Target()
    HISTORY.append(weakref.ref(target))
    faults.Holder(target)


@pytest.mark.parametrize("error", [KeyError("k")])
def test_exception_as_a_parameter(error):
    with pytest.raises(KeyError):
        mock.Mock(side_effect=error)(faults.Holder(error))


def test_mock_that_records(client):
    client.get(faults.Holder(KEPT))


def test_logging_and_warnings(caplog):
    logging.getLogger("planted").warning("%s", faults.Holder())
    warnings.warn("kept for the summary", stacklevel=1)
    assert caplog.records


def test_tracemalloc():
    tracemalloc.start()
    assert [faults.Holder(bytes(100)) for _ in range(10)]
    tracemalloc.stop()


def test_thread_that_holds_an_object():
    def wait_with(holder):
        threading.Event().wait()

    threading.Thread(target=wait_with, args=(faults.Holder([1]),), daemon=True).start()


def test_threads_and_programs():
    assert list(pool.map(faults.Holder, range(1000, 1100)))
    assert subprocess.run(["/bin/true"], check=False).returncode == 0


@pytest.mark.filterwarnings("ignore:.*fork")
def test_fork():
    child = multiprocessing.get_context("fork").Process(target=faults.use_block, args=(10,))
    child.start()
    child.join()
    assert child.exitcode == 0


class Case(unittest.TestCase):
    def test_subtests(self):
        for size in range(2):
            with self.subTest(size=size):
                assert faults.Holder(size).item == size


@pytest.mark.skip
def test_skipped():
    raise AssertionError


@pytest.mark.lifetimes(False)
def test_exempt():
    faults.lose_block(10)
    faults.keep_argument(KEPT)
