import gc
import weakref

from persistent import Persistent, PickleCache
from showing import leaks, raises_system_error, replace_twice


def new_alone():
    PickleCache.__new__(PickleCache)["a"]


def second_init():
    cache = PickleCache(None)
    return leaks(lambda: cache.__init__(None))


def replaced_jar():
    instance = Persistent()
    replace_twice(lambda value: setattr(instance, "_p_jar", value))


def debug_info():
    cache, instance = PickleCache(None), Persistent()
    instance._p_oid, instance._p_jar = b"12345678", object()
    cache[instance._p_oid] = instance
    return leaks(cache.debug_info)


def invalidate_a_tuple():
    return raises_system_error(lambda: PickleCache(None).invalidate((b"12345678",)))


def cycle_through_a_key():
    key, instance = type("Key", (), {})(), Persistent()
    key.cache, key.instance = PickleCache(object()), instance
    key.cache.new_ghost(key, instance)
    watch = weakref.ref(key)
    del key, instance
    gc.collect()
    return watch() is not None and not gc.garbage
