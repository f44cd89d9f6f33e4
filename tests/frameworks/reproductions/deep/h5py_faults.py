import io

import h5py
import numpy as np
from showing import keeps, leaks


def type_of_a_generator():
    kinds = (kind for kind in object.__subclasses__() if "'_cython_" in repr(kind))
    generators = [kind for kind in kinds if kind.__name__ == "generator"]
    return any(keeps(kind, lambda: h5py.File(io.BytesIO(), "w").close()) for kind in generators)


def dtype_of_a_ragged_attribute():
    with h5py.File(io.BytesIO(), "w") as file:
        ragged = np.empty(1, h5py.vlen_dtype(np.dtype("S1")))
        ragged[0] = np.array([b"a", b"b"])
        file.attrs["ragged"] = ragged
        return leaks(lambda: file.attrs["ragged"])
