import gc

import jax.numpy as jnp
from lending import Deleter, Lent


def requested_copy_is_an_alias():
    lent = Lent()
    return jnp.from_dlpack(lent, copy=True).unsafe_buffer_pointer() == lent.address


def drop_null_deleter():
    jnp.from_dlpack(Lent(deleter=Deleter())).block_until_ready()
    gc.collect()


def scalar_is_copied_though_told_not_to():
    lent = Lent(shape=(), strides=(), bits=64)
    return jnp.from_dlpack(lent, copy=False).unsafe_buffer_pointer() != lent.address
