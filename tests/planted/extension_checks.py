"""Checks of extension.c. tests/e2e/test_checks.py has what each must show."""

import array
import collections
import concurrent.futures
import dataclasses
import types
import weakref

import extension
import numpy as np

VECTOR = np.arange(4.0)
RECORDS = np.zeros(4, [("x", "f8"), ("y", "i4")])
SHARED = extension.Box()
SETTINGS = {"scale": 2}
DOUBLES = array.array("d", [1, 2, 3, 4])
VIEW = memoryview(bytes(32))
recent = collections.deque(maxlen=500)


@dataclasses.dataclass
class Frame:
    pixels: object


class Slotted:
    __slots__ = ("_view", "pixels")


class Lazy:
    def __init__(self, array):
        self._array = weakref.proxy(array)

    def __dlpack__(self, **options):
        return self._array.__dlpack__(**options)


def refuse(view):
    raise ValueError("not this one")


def check_view_without_base(a=VECTOR):
    return extension.view_without_base(a)


def check_nested_view(a=VECTOR, b=VECTOR):
    return a, {"frames": [Frame(extension.view_without_base(b))]}


def check_bare_memoryview(data=VIEW):
    return extension.bare_memoryview(data)


def check_view_of_bytes(data=b"some bytes"):
    return extension.bare_memoryview(data)


def check_view_of_temporary(a=VECTOR):
    return extension.view_of_temporary(a)


def check_freed_in_pythons_heap():
    return extension.freed_in_pythons_heap()


def check_made_on_a_thread():
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        return pool.submit(lambda: extension.view_of_temporary(np.ones(8)[::2])).result()


def check_freed_before_return():
    return extension.freed_before_return()


def check_freed_by_next_call():
    return extension.freed_by_next_call()


def check_on_the_stack():
    return extension.on_the_stack()


def check_dies_with_its_object(a=VECTOR):
    return extension.Box().fill(a).bare_view()


def check_dies_when_it_grows(a=VECTOR):
    return SHARED.fill(a).view()


def check_called_later(weights=VECTOR):
    return extension.Box().fill(weights).first_weight


def check_result_of_a_callable(a=VECTOR):
    return extension.Box().fill(a).bare_view


def check_raised_traceback(a=VECTOR):
    return extension.calls_back(refuse if a.size == 0 else len)


def check_returned_traceback():
    try:
        extension.calls_back(refuse)
    except ValueError as error:
        return error


def check_scratch(a=VECTOR):
    return extension.scratch(a)


def check_never_freed():
    return extension.never_freed()


def check_keeps_array(a=VECTOR, b=VECTOR):
    return extension.keeps(b)


def check_keeps_other(settings=SETTINGS):
    return extension.keeps(settings)


def check_keeps_bytes(data=b"some bytes"):
    return extension.keeps(data)


def check_keeps_literal():
    return extension.keeps(2.5)


def check_keeps_module():
    return extension.keeps_module()


def check_keeps_dtype(a=RECORDS):
    return extension.keeps(a.dtype)


def check_steals_array(a=VECTOR):
    return extension.steals(a)


def check_steals_other(settings=SETTINGS):
    return extension.steals(settings)


def check_returns_borrowed(a=VECTOR):
    return extension.returns_borrowed(a)


def check_borrowed_base(a=VECTOR):
    return extension.borrowed_base(a)


def check_steals_type():
    return extension.steals_type(extension.Box())


def check_steals_dtype(a=RECORDS):
    return extension.steals_dtype(a)


def check_borrowed_constant():
    return extension.borrowed_constant()


def check_freed_item():
    return extension.freed_item()


def check_add_and_keep(a=VECTOR, b=VECTOR):
    return extension.add_and_keep(a, b)


def check_loses_block_when_empty(a=VECTOR):
    return extension.loses_block_when_empty(a)


def check_holds_buffer_with_gaps(a=VECTOR, b=VECTOR):
    return extension.holds_buffer_with_gaps(b)


def check_steals_when_read_only(a=VECTOR):
    return extension.steals_when_read_only(a)


def check_crashes_when_empty(a=VECTOR):
    return extension.crashes_when_empty(a)


def check_in_an_attribute():
    return types.SimpleNamespace(pixels=extension.freed_before_return())


def check_in_a_slot():
    result = Slotted()
    result.pixels = extension.freed_before_return()
    return result


def check_in_an_iterator():
    return (extension.freed_before_return() for _ in range(3))


def check_weak_callable(a=VECTOR):
    weak = weakref.proxy(a)
    return lambda: weak.size


def check_weak_array(a=VECTOR):
    return Lazy(a)


def check_raises_and_loses():
    extension.loses_block_when_empty(np.ones(0))


def check_raises(a=VECTOR):
    extension.view_without_base(a.astype("f4"))


check_raises.raises = check_raises_and_loses.raises = ValueError


def check_iterator(a=VECTOR):
    return (extension.proper_view(a) for _ in range(3))


def check_private_view(a=VECTOR):
    result = Slotted()
    result.pixels = extension.Box().fill(a)
    result._view = result.pixels.bare_view()
    return result


def check_needs_an_argument(a=VECTOR):
    return a.dot


def check_remembers(settings=SETTINGS):
    recent.append(settings)


def check_copy(a=VECTOR):
    return a.copy()


def check_proper_view(a=VECTOR):
    return extension.proper_view(a)


def check_identity(a=VECTOR, data=DOUBLES, *, settings=SETTINGS):
    return extension.identity(a), extension.identity(data), extension.identity(settings)


def check_static_table():
    return extension.static_table()


def check_owned_by_capsule():
    return extension.owned_by_capsule()


def check_view_of_its_object(a=VECTOR):
    return extension.Box().fill(a).view


def check_add_cleanly(a=VECTOR, b=VECTOR):
    return extension.add_cleanly(a, b)


def check_writes_in_place(a=VECTOR, data=DOUBLES):
    a += 1
    data[0] += 1
    return a, data
