import ctypes

import mlx.core as mx
from lending import LARGE, Lent, first_value, release_after_exit, take


def export_does_not_hold_its_data(role):
    array = mx.array(Lent()) if role == "consumer" else mx.arange(4.0)
    second = take(array.__dlpack__()).tensor.data + 4
    assert first_value(second) == 1
    del array
    successors = [mx.array([7.0] * 4) for _ in range(16)]
    mx.eval(successors)
    return first_value(second) != 1


def accepts_major_2():
    return mx.array(Lent(major=2)).tolist() == [0, 1, 2, 3]


def iadd_frees_data_under_a_buffer_export():
    array = mx.arange(4.0)
    exported = memoryview(array)
    # With a view alive the sum gets new memory, and the view is then the last to hold the old.
    view = array.reshape(array.shape)
    mx.eval(view)
    array += 0
    mx.eval(array)
    del view
    successors = [mx.array([7.0] * 4) for _ in range(16)]
    mx.eval(successors)
    return exported.tolist() != [0, 1, 2, 3]


def iadd_of_another_dtype_frees_data():
    mx.set_cache_limit(0)
    array = mx.ones(4 * LARGE, mx.bool_)
    view = memoryview(array)
    address = ctypes.addressof(ctypes.c_char.from_buffer(view))
    before = first_value(address)
    array += 0
    mx.eval(array)
    mx.synchronize()
    return first_value(address) != before


def empty_export_is_released_after_exit():
    release_after_exit(mx.ones((0, 3)).__dlpack__())


def import_negative_extent():
    mx.array(Lent(shape=(-1,)))
    mx.clear_cache()
