import tensorflow as tf
from lending import CUDA, Lent


def absent_device_is_released_twice():
    return Lent(device=CUDA).is_released_twice_by(tf.experimental.dlpack.from_dlpack)


def import_negative_extent():
    Lent(shape=(-1,)).is_refused_by(tf.experimental.dlpack.from_dlpack)
