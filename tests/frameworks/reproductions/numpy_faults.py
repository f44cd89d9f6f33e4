import ctypes

import numpy
from lending import LARGE, first_value, lets_exporter_resize, take


def with_address(array):
    return array, array.__array_interface__["data"][0]


def frombuffer_ends_export_early():
    return lets_exporter_resize(lambda source: with_address(numpy.frombuffer(source, "float32")))


def ndarray_ends_export_early():
    return lets_exporter_resize(lambda source: with_address(numpy.ndarray(4, "float32", source)))


def resize_frees_data_under_export():
    array, address = with_address(numpy.ones(LARGE, "float32"))
    with memoryview(array):
        array.resize(4 * LARGE, refcheck=False)
        return array.__array_interface__["data"][0] != address and first_value(address) is None


def release_without_gil():
    managed = take(numpy.ones(4).__dlpack__())
    managed.deleter(ctypes.addressof(managed))
