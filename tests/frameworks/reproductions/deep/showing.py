"""Shows a fault in a plain interpreter. A function beside this file returns true, or crashes.

tools/measure/field_faults.py runs them with PYTHONMALLOC=debug.
"""

import contextlib
import ctypes
import gc
import sys
import weakref

CALLS = 200


class _HeapInfo(ctypes.Structure):
    _fields_ = (("counts", ctypes.c_size_t * 10),)


def _heap_bytes():
    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = _HeapInfo
    counts = mallinfo2().counts
    mapped, used = counts[4], counts[7]
    return mapped + used


def repeat(work, calls=CALLS):
    for _ in range(calls):
        with contextlib.suppress(Exception):
            work()


def _gain(work, read):
    """Per call. The least of three rounds, so that a cache does not count."""
    levels = []
    for _ in range(4):
        repeat(work)
        gc.collect()
        levels.append(read())
    return min(after - before for before, after in zip(levels, levels[1:])) / CALLS


def leaks(work):
    return _gain(work, sys.getallocatedblocks) > 0.9 or _gain(work, _heap_bytes) > 15


def keeps(thing, work):
    return _gain(work, lambda: sys.getrefcount(thing)) > 0.9


def raises_system_error(work):
    try:
        work()
    except Exception as error:
        return type(error) is SystemError
    return False


class Member:
    def __call__(self, *given):
        pass


def keeps_a_cycle(make_owner_of):
    member = Member()
    member.owner, watch = make_owner_of(member), weakref.ref(member)
    del member
    gc.collect()
    return watch() is not None


def special(value, **methods):
    """An equal instance of a subclass with these methods."""
    kind = type("Special", (type(value),), {"__hash__": type(value).__hash__, **methods})
    return kind() if type(value) is object else kind(value)


def replace_twice(store):
    """`store` replaces an object whose finalizer does the same, and so drops it once too often."""
    survivors = []

    class Finalized(Member):
        def __del__(self):
            survivors.append(self)
            store(Member())

    store(Finalized())
    store(Member())
    repr(survivors)


def fail(*given):
    raise ValueError
