"""What the quiet checks have found, shown without the harness."""

import contextlib
import sys


def opencv_keeps_the_type():
    import cv2

    before = sys.getrefcount(cv2.CLAHE)
    for _ in range(100):
        cv2.createCLAHE()
    return sys.getrefcount(cv2.CLAHE) - before == 100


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
