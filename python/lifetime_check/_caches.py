"""Keeps the containers whose limit can be read out of what a loop measures."""

from __future__ import annotations

import collections
import contextlib
import functools
import gc
import weakref
from typing import Any

_LRU_CACHE = type(functools.lru_cache(1)(len))

# Weak references, by identity. What has been frozen since can no longer be found.
_known: dict[int, Any] = {}


def _is_bounded(value: Any) -> bool:
    if type(value) is _LRU_CACHE:
        return value.cache_info().maxsize is not None
    return value.maxlen is not None


def find_bounded_caches() -> None:
    for value in gc.get_objects():
        if (type(value) is _LRU_CACHE or type(value) is collections.deque) and _is_bounded(value):
            _known[id(value)] = weakref.ref(value)


def _state_of(cache: Any) -> tuple[int, ...]:
    """It changes when the cache takes something in."""
    if type(cache) is _LRU_CACHE:
        return (cache.cache_info().misses,)
    # Another thread may empty it at any time.
    try:
        return (len(cache), id(cache[0]), id(cache[-1]))
    except IndexError:
        return (0,)


class BoundedCaches:
    def __init__(self) -> None:
        find_bounded_caches()
        alive = ((weak, weak()) for weak in _known.values())
        self._first = [(weak, _state_of(cache)) for weak, cache in alive if cache is not None]

    def trim(self, wholly: bool) -> None:
        """A deque keeps its length unless `wholly`, since its user may count on having items."""
        for weak, first in self._first:
            cache = weak()
            if cache is None or _state_of(cache) == first:
                continue
            if type(cache) is _LRU_CACHE:
                cache.cache_clear()
                continue
            with contextlib.suppress(IndexError):
                while len(cache) > (0 if wholly else first[0]):
                    cache.popleft()
