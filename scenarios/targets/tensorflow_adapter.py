import numpy
import tensorflow as tf

from lifetime_check import DLPACK_CAPSULES, DLPACK_OBJECTS, Adapter

adapter = Adapter(
    "tensorflow",
    tf.__version__,
    make=lambda shape, dtype: tf.constant(numpy.ones(shape, tf.as_dtype(dtype).as_numpy_dtype)),
    view=tf.identity,
)
adapter.imports(DLPACK_CAPSULES, tf.experimental.dlpack.from_dlpack, function="from_dlpack")
adapter.exports("dlpack-legacy", tf.experimental.dlpack.to_dlpack, function="to_dlpack")
adapter.exports((*DLPACK_OBJECTS, "buffer"))
adapter.imports("ndarray", tf.convert_to_tensor, function="convert_to_tensor")
adapter.exports("ndarray", lambda tensor: tensor.numpy(), function="numpy")
adapter.exports("ndarray", entry="array")
adapter.operation("numpy", lambda tensor: tensor.numpy())
