"""Helpers that run steps, measure and compare."""

import array
import gc
import os
import resource
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from ctypes import (
    PYFUNCTYPE,
    Structure,
    c_int,
)
from typing import Any

from lifetime_check._emit.runtime.exchanging import libc

watched: list[Any] = []
kept_until_exit: list[object] = []


class MallocInfo(Structure):
    _fields_ = (("numbers", c_int * 10),)


def peek(address: int, size: int) -> str:
    with open("/proc/self/mem", "rb", buffering=0) as memory:
        try:
            return os.pread(memory.fileno(), size, address).hex()
        except OSError:
            return "unmapped memory"


def drop_on_thread(box: list[object]) -> None:
    thread = threading.Thread(target=box.clear)
    thread.start()
    thread.join()


def drop_while_raising(box: list[object]) -> str:
    """Drops what is in the box as a ZeroDivisionError unwinds, and names what arrives."""
    try:
        (lambda: (box.pop(), 1 / 0))()
    except Exception as error:
        return type(error).__name__
    return "nothing"


def expect(what: str, expected: object, observed: object) -> None:
    print(f"{what}: expected {expected}, observed {observed}", flush=True)
    if observed != expected:
        os._exit(1)


def is_refused(steps: Callable[[], object]) -> bool:
    """A library may refuse a tensor, if it does so cleanly."""
    try:
        steps()
    except Exception as error:
        print(f"refused: {type(error).__name__}: {error}".splitlines()[0], flush=True)
        return True
    return False


class Refusals:
    """Lets the steps go on after a refusal, and prints the first."""

    seen = False

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> bool:
        if isinstance(error, Exception) and not Refusals.seen:
            Refusals.seen = True
            print(f"refused: {error!r}", flush=True)
        return isinstance(error, Exception)


def needed(export: Callable[[], Any]) -> Any:
    """Without this export there is nothing to compare, which is no pass."""
    try:
        return export()
    except Exception as error:
        print(f"not checked: {error!r}", flush=True)
        os._exit(2)


def heap_in_use() -> int:
    """Bytes from malloc, and at least 16 for each of Python's small blocks."""
    numbers = PYFUNCTYPE(MallocInfo)(("mallinfo", libc))().numbers
    return int(numbers[4] + numbers[7] + 16 * sys.getallocatedblocks())


def measured_rounds(count: int, gauge: Callable[[], int]) -> Iterator[None]:
    """Two rounds to warm up, and ten to measure. A cache fills, and a leak grows in each."""
    sizes, start = array.array("q", [0] * 12), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    for index in range(12):
        for _ in range(count):
            yield
            if resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > start + (1 << 20):
                expect("least growth in a round", 0, "over 1 GiB in all")
        gc.collect()
        sys._clear_type_cache()
        sizes[index] = gauge()
    growth = min(sizes[index] - sizes[index - 1] for index in range(2, 12))
    expect("least growth in a round", 0, max(growth, 0))


def run_in_child(steps: Callable[[], object]) -> None:
    """Python's development mode notices a missing GIL. To debug, give the argument `child`."""
    if sys.argv[1:] == ["child"]:
        signal.alarm(10)  # Ends a hang.
        is_refused(steps)
    else:
        status = subprocess.call([sys.executable, "-X", "dev", __file__, "child"])
        ending = signal.Signals(-status).name if status < 0 else f"status {status}"
        expect("how the process ends", "status 0", ending.replace("SIGALRM", "a hang"))
