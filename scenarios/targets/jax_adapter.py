import jax
import jax.numpy as jnp
import numpy

from lifetime_check import DLPACK_OBJECTS, Adapter


def make(shape: tuple[int, ...], dtype: str) -> jax.Array:
    return jnp.array(numpy.ones(shape, jnp.dtype(dtype))).block_until_ready()


adapter = Adapter(
    "jax",
    jax.__version__,
    make=make,
    # JAX has no views: this is a second array over the same buffer.
    view=jax.device_put,
    address=lambda array: None if array.is_deleted() else array.unsafe_buffer_pointer(),
    sync=lambda: jax.block_until_ready(jax.live_arrays()),
)
adapter.imports(DLPACK_OBJECTS, jnp.from_dlpack, function="from_dlpack")
adapter.imports("ndarray", jax.device_put)
adapter.exports((*DLPACK_OBJECTS, "buffer", "ndarray"))
adapter.mutation("delete", lambda array: array.delete())
adapter.mutation(
    "donate", jax.jit(lambda x: x, donate_argnums=0), written="`jit(f, donate_argnums=0)`"
)
adapter.operation("asarray", numpy.asarray)
