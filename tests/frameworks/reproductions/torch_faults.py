import array
import contextlib
import ctypes
import gc
import signal
import sys
import weakref

import lending
import numpy
import torch
from lending import LARGE, OPENCL, READ_ONLY, Lent, exchange_import, first_value, take
from torch.utils.dlpack import from_dlpack, to_dlpack

EXPORTS = {"to_dlpack": to_dlpack, "__dlpack__": lambda tensor: tensor.__dlpack__()}


def halve_as_weight(tensor):
    model = torch.nn.Module()
    model._parameters["weight"] = tensor
    model.half()


MUTATIONS = {
    "module_half": halve_as_weight,
    "data": lambda tensor: setattr(tensor, "data", tensor.clone()),
    "set_": lambda tensor: tensor.set_(),
    "resize_": lambda tensor: tensor.resize_(2 * LARGE),
    "unsqueeze_": lambda tensor: tensor.unsqueeze_(0),
}


def tensor_in(role):
    return from_dlpack(Lent().capsule) if role == "consumer" else torch.ones(4)


def empty_tensor_is_kept():
    real, null = Lent(shape=(0,)), Lent(shape=(0,), data=None)
    from_dlpack(real.capsule)
    from_dlpack(null.capsule)
    gc.collect()
    assert real.releases == 1
    assert null.is_renamed()
    return null.releases == 0


def opencl_is_released_twice():
    return Lent(device=OPENCL).is_released_twice_by(from_dlpack)


def overflow_is_released_twice():
    return Lent(shape=(1 << 40, 1 << 40), strides=(0, 0)).is_released_twice_by(from_dlpack)


def byte_offset_is_ignored():
    return from_dlpack(Lent(byte_offset=8).capsule).tolist() == [0, 1, 2, 3]


def import_negative_stride():
    lent = Lent(strides=(-1,))
    lent.managed.tensor.data += 12
    lent.is_refused_by(from_dlpack)


def drop_null_deleter():
    from_dlpack(Lent(deleter=lending.Deleter()).capsule)


def lent_data_is_released_under_export(mutation):
    lent = Lent()
    tensor = from_dlpack(lent.capsule)
    assert lending.shares_memory(tensor.__dlpack__(), lent.address)
    MUTATIONS[mutation](tensor)
    return lent.releases > 0


def own_data_is_freed_under_export(mutation):
    tensor = torch.ones(LARGE)
    address = take(tensor.__dlpack__()).tensor.data
    assert first_value(address) == 1
    MUTATIONS[mutation](tensor)
    return first_value(address) is None


def data_is_freed_under_export(mutation, role):
    if role == "consumer":
        return lent_data_is_released_under_export(mutation)
    return own_data_is_freed_under_export(mutation)


def shape_changes_under_export(mutation, role):
    tensor = tensor_in(role)
    shape = take(tensor.__dlpack__()).tensor.shape
    assert shape[0] == 4
    # Lent memory cannot grow, but resize_ sets the shape before it finds that out.
    with contextlib.suppress(RuntimeError):
        MUTATIONS[mutation](tensor)
    return shape[0] != 4


def refused_export_keeps_storage(export, dtype):
    tensor = torch.ones(LARGE).view(getattr(torch, dtype))
    address = tensor.data_ptr()
    with contextlib.suppress(RuntimeError, BufferError):
        EXPORTS[export](tensor)
    del tensor
    gc.collect()
    return first_value(address) is not None


def refused_export_keeps_source():
    source = array.array("b", [1])
    watched = weakref.ref(source)
    with contextlib.suppress(RuntimeError):
        torch.frombuffer(source, dtype=torch.bool).__dlpack__()
    del source
    gc.collect()
    return watched() is not None


def used_capsule_clears_exception(export, role):
    def used_capsule():
        capsule = EXPORTS[export](tensor_in(role))
        take(capsule)
        return capsule

    def fail():
        # The capsule dies as the exception unwinds this expression.
        return used_capsule(), 1 / 0

    try:
        fail()
    except (ZeroDivisionError, SystemError) as error:
        return isinstance(error, SystemError)


def release_buffer_import_after_exit():
    # Ends a release that hangs.
    signal.alarm(10)
    lending.release_after_exit(torch.frombuffer(bytearray(16), dtype=torch.float32).__dlpack__())


def buffer_export_ends_early(function):
    def import_buffer(source):
        tensor = getattr(torch, function)(source, dtype=torch.float32)
        return tensor, tensor.data_ptr()

    return lending.lets_exporter_resize(import_buffer)


def read_only_buffer_becomes_writable(function):
    source = bytes(16)
    tensor = getattr(torch, function)(source, dtype=torch.float32)
    return lending.exports_as_writable(tensor, ctypes.cast(source, ctypes.c_void_p).value)


def read_only_capsule_becomes_writable():
    lent = Lent(major=1, flags=READ_ONLY)
    return lending.exports_as_writable(from_dlpack(lent.capsule), lent.address)


def read_only_exchange_becomes_writable():
    lent = Lent(major=1, flags=READ_ONLY)
    return lending.exports_as_writable(exchange_import(torch.Tensor, lent), lent.address)


def exchange_accepts_major_2():
    return exchange_import(torch.Tensor, Lent(major=2)) is not None


def failed_exchange_sometimes_releases():
    opencl, lanes = Lent(major=1, device=OPENCL), Lent(major=1, lanes=4)
    assert exchange_import(torch.Tensor, opencl) is None
    assert exchange_import(torch.Tensor, lanes) is None
    return opencl.releases != lanes.releases


def export_is_lost_without_memory_for_its_capsule(function):
    import _testcapi

    export = {"to_dlpack": to_dlpack, "__dlpack__": torch.Tensor.__dlpack__}[function]
    kept = []
    for allocation in range(40):
        tensor = torch.ones(4)
        storage = weakref.ref(tensor.untyped_storage())
        export(tensor)
        _testcapi.set_nomemory(allocation, allocation + 1)
        try:
            export(tensor)
        except (MemoryError, SystemError):
            pass
        finally:
            _testcapi.remove_mem_hooks()
        del tensor
        gc.collect()
        kept.append(storage() is not None)
    # In the last rounds no allocation fails.
    assert not kept[-1]
    return any(kept)


def read_only_array_becomes_writable(function):
    array = numpy.ones(4)
    array.flags.writeable = False
    tensor = getattr(torch, function)(array)
    return tensor.data_ptr() == array.ctypes.data and tensor.numpy().flags.writeable


def copy_is_not_flagged(role):
    tensor = from_dlpack(Lent().capsule) if role == "consumer" else torch.ones(4)
    managed = lending.take(tensor.__dlpack__(max_version=(1, 0), copy=True))
    return managed.tensor.data != tensor.data_ptr() and not managed.flags & lending.IS_COPIED


def refused_array_is_kept(function):
    array = numpy.ones(4, numpy.longdouble)
    before = sys.getrefcount(array)
    with contextlib.suppress(TypeError):
        getattr(torch, function)(array)
    return sys.getrefcount(array) > before
