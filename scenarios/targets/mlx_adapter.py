import mlx.core as mx

from lifetime_check import DLPACK_OBJECTS, Adapter


def evaluated(array: mx.array) -> mx.array:
    mx.eval(array)
    return array


def make(shape: tuple[int, ...], dtype: str) -> mx.array:
    return evaluated(mx.ones(shape, getattr(mx, "bool_" if dtype == "bool" else dtype)))


def assign(array: mx.array) -> None:
    array[...] = array * 1
    mx.eval(array)


adapter = Adapter(
    "mlx",
    mx.__version__,
    make=make,
    view=lambda array: evaluated(array.reshape(array.shape)),
    sync=mx.synchronize,
)
adapter.imports((*DLPACK_OBJECTS, "buffer", "ndarray"), mx.array, function="array")
adapter.exports((*DLPACK_OBJECTS, "buffer"))
adapter.mutation("iadd", lambda array: mx.eval(array.__iadd__(0)), written="`array += 0`")
adapter.mutation("setitem", assign, written="`array[...] = other`")
