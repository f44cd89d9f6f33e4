"""What a `from_dlpack` may do beside importing `a`, and the findings that each deserves."""

from typing import NamedTuple

CACHE = "warning missed-release consumer from_dlpack"
LEAK = "error heap-growth consumer from_dlpack"


class Row(NamedTuple):
    set_up: str
    body: str
    findings: set[str]


ROWS = {
    "clean": Row("", "pass", set()),
    "last-and-leak": Row("last = [None]", "last[0] = a; kept.append(bytearray(16))", {CACHE, LEAK}),
    "cycle": Row("class Box(numpy.ndarray): pass", "a = a.view(Box); a.me = a", set()),
    "pool": Row("", "kept.append(a); len(kept) == 256 and kept.clear()", {CACHE}),
    "log-buffer": Row(
        "log = logging.Logger('mine'); "
        "log.addHandler(logging.handlers.MemoryHandler(333, target=logging.NullHandler()))",
        "log.info('imported %s', a.shape)",
        set(),
    ),
    "deque": Row("kept = collections.deque(maxlen=20_000)", "kept.append(a)", {CACHE}),
    "lru-cache": Row(
        "cached = functools.lru_cache(maxsize=5_000_000)(str)", "cached(next(calls))", set()
    ),
    "dict-cache": Row("cache = {}", "cache[next(calls) % 50_000] = object()", set()),
    "random-loss": Row("", "random.random() < 1 / 500 and libc.malloc(5000)", {LEAK}),
    "rare-loss": Row("", "next(calls) % 2000 or libc.malloc(1 << 20)", {LEAK}),
}


def source_of(name: str) -> str:
    return f"""
import collections, ctypes, functools, itertools, logging.handlers, random
import numpy
kept, calls, libc = [], itertools.count(1), ctypes.CDLL(None)
{ROWS[name].set_up}
def from_dlpack(x):
    a = numpy.from_dlpack(x)
    {ROWS[name].body}
    return a
"""
