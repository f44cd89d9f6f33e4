import io

import h5py
import numpy as np

FILE = h5py.File(io.BytesIO(), "w")
VALUES = FILE.create_dataset("values", data=np.ones((4, 4)))
WORDS = FILE.create_dataset("words", data=["one", "two"])
RAGGED = FILE.create_dataset("ragged", (2,), h5py.vlen_dtype(np.int64))
RAGGED[0], RAGGED[1] = [1, 2], [3]
FILE.attrs["ragged"] = np.array([np.arange(3), np.arange(4)], h5py.vlen_dtype(int))
FILLED = FILE.create_dataset("filled", (2,), h5py.string_dtype(), fillvalue=b"nothing")
SCALE = FILE.create_dataset("scale", data=np.arange(4))
SCALE.make_scale()
VALUES.dims[0].attach_scale(SCALE)


def check_write(values=np.ones((4, 4))):
    VALUES[...] = values


def check_read_direct(into=np.ones((4, 4))):
    VALUES.read_direct(into)


def check_read():
    return VALUES[1:3]


def check_read_words():
    return WORDS[...]


def check_read_ragged():
    return list(RAGGED[...])


def check_ragged_attribute():
    return list(FILE.attrs["ragged"])


def check_fill_value():
    return FILLED.fillvalue


def check_references():
    return SCALE.attrs["REFERENCE_LIST"].tolist()
