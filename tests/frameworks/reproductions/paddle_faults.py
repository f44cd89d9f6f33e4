import contextlib
import gc
import signal
import sys

import numpy
import paddle
from lending import CUDA, READ_ONLY, Lent, exports_as_writable
from suite_faults import gain_of


def is_kept(lent, use=lambda tensor: None):
    use(paddle.from_dlpack(lent.capsule))
    gc.collect()
    return lent.is_renamed() and lent.releases == 0


def null_context_is_kept():
    return is_kept(Lent()) and not is_kept(Lent(context=1))


def one_of_two_empty_tensors_is_kept():
    both = [Lent(shape=(0, 3), strides=(3, 1), data=None, context=1) for _ in range(2)]
    tensors = [paddle.from_dlpack(lent.capsule) for lent in both]
    del tensors
    gc.collect()
    return sum(lent.releases for lent in both) == 1


def refused_export_keeps_the_tensor():
    def try_to_export(tensor):
        for export in (paddle.to_dlpack, paddle.Tensor.__dlpack__, paddle.Tensor.numpy):
            with contextlib.suppress(Exception):
                export(tensor)

    return is_kept(Lent(device=CUDA, context=1), try_to_export) and not is_kept(
        Lent(device=CUDA, context=1)
    )


def round_trip_deadlocks():
    signal.alarm(10)
    first = paddle.from_dlpack(numpy.ones(4, "f4"))
    second = paddle.from_dlpack(first)
    del first, second


def each_import_leaks(function):
    array = numpy.ones(4, "f4")
    return gain_of(lambda: getattr(paddle, function)(array), sys.getallocatedblocks) > 0.9


def requested_copy_is_an_alias():
    lent = Lent()
    return paddle.from_dlpack(lent, copy=True).data_ptr() == lent.address


def byte_offset_is_ignored():
    return paddle.from_dlpack(Lent(byte_offset=16).capsule).tolist() != [4, 5, 6, 7]


def read_only_becomes_writable():
    lent = Lent(major=1, flags=READ_ONLY)
    return exports_as_writable(paddle.from_dlpack(lent.capsule), lent.address)


def import_from_an_absent_gpu():
    lent = Lent(device=CUDA)
    lent.__dlpack_device__ = lambda: CUDA
    paddle.from_dlpack(lent)
