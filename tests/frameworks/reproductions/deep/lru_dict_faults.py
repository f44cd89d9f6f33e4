from lru import LRU
from showing import fail, keeps_a_cycle, leaks, raises_system_error, replace_twice, special


def second_init():
    cache = LRU(1)
    return leaks(lambda: cache.__init__(1))


def replaced_value_sets_its_key():
    cache = LRU(2)
    replace_twice(lambda value: cache.update(key=value))


def new_alone():
    LRU.__new__(LRU)["a"]


def callback_raises():
    cache = LRU(2, fail)
    cache[1] = cache[2] = None
    return raises_system_error(lambda: cache.set_size(1))


def hash_fails_once():
    answers = [1, 1]
    key = special(object(), __hash__=lambda _: answers.pop() or fail())
    cache = LRU(2)
    cache[key] = None
    answers += 1, 0
    del cache[key]


def replaced_callback_sets_another():
    replace_twice(LRU(1).set_callback)


def unhashable_key():
    return raises_system_error(lambda: LRU(1).has_key([]))


def popitem():
    cache = LRU(1)
    return leaks(lambda: (cache.update(key=[]), cache.popitem()))


def cycle():
    return keeps_a_cycle(lambda member: LRU(1, member))
