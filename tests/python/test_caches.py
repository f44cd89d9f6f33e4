import collections
import functools

from lifetime_check._caches import BoundedCaches


def test_only_what_bounded_containers_have_gained_is_taken_out():
    bounded, endless = collections.deque([0], maxlen=100), collections.deque([0])
    limited, unlimited = functools.lru_cache(100)(str), functools.lru_cache(None)(str)
    caches = BoundedCaches()
    for number in range(1, 5):
        bounded.append(number)
        endless.append(number)
        limited(number)
        unlimited(number)
    caches.trim(wholly=False)
    assert (list(bounded), len(endless)) == ([4], 5)
    assert (limited.cache_info().currsize, unlimited.cache_info().currsize) == (0, 4)
