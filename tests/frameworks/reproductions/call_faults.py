"""What the quiet checks have found, shown without the harness."""

import contextlib
import gc
import sys
import weakref


def keeps_the_type(kind, make):
    before = sys.getrefcount(kind)
    for _ in range(100):
        make()
    return sys.getrefcount(kind) - before >= 100


def opencv_keeps_the_type():
    import cv2

    return keeps_the_type(cv2.CLAHE, cv2.createCLAHE)


def keeps_a_type_of_cythons(name, call):
    call()
    # Each release of Cython has types of its own.
    kinds = [kind for kind in object.__subclasses__() if "'_cython_" in repr(kind)]
    return any(keeps_the_type(kind, call) for kind in kinds if kind.__name__ == name)


def cython_keeps_the_type_of_a_generator():
    import pyarrow

    chunks = pyarrow.chunked_array([[1, 2]])
    return keeps_a_type_of_cythons("generator", chunks.combine_chunks)


def cython_keeps_the_type_of_a_closure():
    import scipy.spatial

    tree = scipy.spatial.KDTree([[0, 0], [1, 1]])
    return keeps_a_type_of_cythons("cython_function_or_method", lambda: tree.query([0, 0]))


def swig_keeps_the_type_of_a_pointer():
    import faiss
    import numpy as np

    array = np.ones(4, "f4")
    return keeps_the_type(type(faiss.swig_ptr(array)), lambda: faiss.swig_ptr(array))


def orjson_keeps_the_dict_of_an_arrays_type():
    import numpy as np
    import orjson

    (members,) = gc.get_referents(vars(np.ndarray))
    array = np.ones(4)
    return keeps_the_type(members, lambda: orjson.dumps(array, option=orjson.OPT_SERIALIZE_NUMPY))


def zstandard_keeps_the_type():
    import zstandard

    return keeps_the_type(zstandard.ZstdDecompressor, zstandard.ZstdDecompressor)


def safetensors_keeps_the_type():
    import numpy as np
    import safetensors.numpy

    return keeps_the_type(safetensors.TensorSpec, lambda: safetensors.numpy.save({"a": np.ones(4)}))


def numba_keeps_an_argument_that_it_refuses():
    import numba
    import numpy as np

    tail, array = numba.njit(lambda a: a[1:]), np.ones(())
    watched = weakref.ref(array)
    with contextlib.suppress(numba.TypingError):
        tail(array)
    del array
    gc.collect()
    return watched() is not None


def f2py_keeps_a_refused_array():
    import numpy as np
    from scipy.linalg.blas import daxpy

    y = np.ones(4)
    before = sys.getrefcount(y)
    for _ in range(100):
        with contextlib.suppress(Exception):
            daxpy(np.ones(8), y)
    return sys.getrefcount(y) - before == 100


def torch_enlarges_an_output_that_it_could_not_resize():
    import torch

    out = torch.frombuffer(bytearray(32), dtype=torch.float32)
    with contextlib.suppress(RuntimeError):
        torch.add(torch.ones(256), 1, out=out)
    return out.nbytes > out.untyped_storage().nbytes()


def opencv_keeps_the_type_of_a_umat():
    import cv2
    import numpy as np

    return keeps_the_type(cv2.UMat, lambda: cv2.UMat(np.ones(4, "f4")))


def pyo3_keeps_the_type():
    import numpy as np
    from arro3 import core

    return keeps_the_type(core.Array, lambda: core.Array.from_numpy(np.ones(4, "f4")))


def pyarrow_keeps_a_generators_type_in_a_stream():
    import pyarrow

    return keeps_a_type_of_cythons(
        "generator", lambda: pyarrow.table({"a": [1]}).__arrow_c_stream__()
    )


def nanoarrow_keeps_a_generators_type():
    import nanoarrow

    return keeps_a_type_of_cythons("generator", lambda: nanoarrow.c_array([1], nanoarrow.int32()))


def pandas_keeps_a_generators_type():
    import pandas
    import pyarrow

    column = pyarrow.array([1.0])
    return keeps_a_type_of_cythons("generator", lambda: pandas.Series.from_arrow(column))


def duckdb_keeps_a_generators_type():
    import duckdb

    return keeps_a_type_of_cythons(
        "generator", lambda: duckdb.sql("SELECT 1").to_arrow_table().__arrow_c_stream__()
    )


def keeps_nanobinds_method_type(call):
    call()
    # Each build of nanobind has a type of its own.
    kinds = [kind for kind in object.__subclasses__() if kind.__name__ == "nb_bound_method"]
    return any(keeps_the_type(kind, call) for kind in kinds)


def jax_keeps_the_type_of_a_method():
    import jax
    import numpy as np

    return keeps_nanobinds_method_type(lambda: jax.device_put(np.ones(4, "f4")))


def mlx_keeps_the_type_of_a_method():
    import mlx.core as mx

    array = mx.ones(4)
    return keeps_nanobinds_method_type(lambda: array.__dlpack__)


def tensorflow_keeps_the_type():
    import tensorflow as tf

    return keeps_the_type(type(tf.constant([1.0])), lambda: tf.constant([1.0]))


def paddle_keeps_the_type():
    import paddle

    return keeps_the_type(paddle.Tensor, lambda: paddle.ones([4]))


def tensorflow_keeps_its_context():
    import tensorflow as tf
    from tensorflow.python.eager import context

    tensor = tf.constant([1.0])
    return keeps_the_type(context.context()._handle, lambda: tf.identity(tensor))
