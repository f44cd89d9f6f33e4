import numba
import numpy as np

identity = numba.njit(lambda a: a)
tail = numba.njit(lambda a: a[1:])
doubled = numba.njit(lambda a: a * 2)


@numba.njit
def refuses(a):
    if a.size >= 0:
        raise ValueError("refused")
    return a


def check_identity(a=np.ones(8)):
    return identity(a)


def check_view(a=np.ones(8)):
    return tail(a)


def check_new_array(a=np.ones(8)):
    return doubled(a)


def check_raising(a=np.ones(8)):
    try:
        return refuses(a)
    except ValueError:
        return None
