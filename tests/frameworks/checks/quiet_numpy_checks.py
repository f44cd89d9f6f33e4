"""Correct calls of NumPy, on which the checker must be quiet."""

import io
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np

VECTOR = np.arange(1.0, 9.0)
MATRIX = np.eye(4) * 3 + 1
INDICES = np.array([0, 2, 1])
RECORDS = np.zeros(4, [("x", "f8"), ("y", "i4")])


def check_add(a=MATRIX, b=MATRIX):
    return np.add(a, b)


def check_add_into(a=VECTOR, out=VECTOR):
    return np.add(a, 1, out=out)


def check_matmul(a=MATRIX, b=MATRIX):
    return a @ b


def check_transpose(a=MATRIX):
    return a.T


def check_reshape(a=MATRIX):
    return a.reshape(-1)


def check_slice(a=VECTOR):
    return a[::-2]


def check_diagonal(a=MATRIX):
    return a.diagonal()


def check_broadcast(a=VECTOR):
    return np.broadcast_to(a, (3, *a.shape))


def check_windows(a=VECTOR):
    return np.lib.stride_tricks.sliding_window_view(a, 3)


def check_split(a=VECTOR):
    return np.array_split(a, 3)


def check_field(records=RECORDS):
    return records["x"]


def check_view_as_bytes(a=VECTOR):
    return a.view("u1")


def check_as_contiguous(a=MATRIX):
    return np.ascontiguousarray(a, "f8")


def check_frombuffer(data=b"01234567"):
    return np.frombuffer(data, "u1")


def check_from_dlpack(a=VECTOR):
    return np.from_dlpack(a)


def check_buffer(a=MATRIX):
    return a.data


def check_take(a=VECTOR, indices=INDICES):
    return np.take(a, indices)


def check_sort_in_place(a=VECTOR):
    return a.sort()


def check_unique(a=INDICES):
    return np.unique(a, return_counts=True, return_inverse=True)


def check_histogram(a=VECTOR):
    return np.histogram(a, bins=4)


def check_einsum(a=MATRIX):
    return np.einsum("ii->i", a)


def check_svd(a=MATRIX):
    return np.linalg.svd(a)


def check_solve(a=MATRIX, b=MATRIX):
    return np.linalg.solve(a, b)


def check_fft(a=VECTOR):
    return np.fft.fft(a)


def check_masked(a=VECTOR):
    return np.ma.masked_greater(a, 3)


def check_dates(days=INDICES):
    return days.astype("datetime64[D]")


def check_random(out=VECTOR):
    return np.random.default_rng(1).random(out=out)


def check_polynomial(a=VECTOR):
    return np.polynomial.Polynomial(a).deriv


def check_bound_sum(a=MATRIX):
    return a.sum


def check_pickle(a=MATRIX):
    return pickle.loads(pickle.dumps(a, protocol=5))


def check_save(a=MATRIX):
    file = io.BytesIO()
    np.save(file, a)
    return file.getbuffer()


def check_thread_pool(a=MATRIX):
    with ThreadPoolExecutor(2) as pool:
        rows = list(pool.map(np.ravel, [a, a]))
    return rows
