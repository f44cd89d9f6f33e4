import contextlib
import sys

import numpy
import tensorflow as tf
from lending import CUDA, Lent
from suite_faults import gain_of


def absent_device_is_released_twice():
    return Lent(device=CUDA).is_released_twice_by(tf.experimental.dlpack.from_dlpack)


def import_negative_extent():
    Lent(shape=(-1,)).is_refused_by(tf.experimental.dlpack.from_dlpack)


def refused_records_leak():
    def convert():
        with contextlib.suppress(ValueError):
            tf.convert_to_tensor(numpy.zeros(4, [("field", "f4")]))

    return gain_of(convert, sys.getallocatedblocks) > 0.9


def export_strings():
    tf.experimental.dlpack.to_dlpack(tf.constant([b"text"]))
