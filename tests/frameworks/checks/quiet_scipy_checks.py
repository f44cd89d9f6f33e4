"""Correct calls of SciPy, whose submodules load at their first use."""

import numpy as np
import scipy

VECTOR = np.arange(1.0, 17.0)
MATRIX = np.eye(4) * 3 + 1
POINTS = np.array([[0.0, 0], [1, 0], [0, 1], [1, 1], [0.5, 0.25]])


def check_lu(a=MATRIX):
    return scipy.linalg.lu_factor(a)


def check_cholesky(a=MATRIX):
    return scipy.linalg.cholesky(a, overwrite_a=True)


def check_expm(a=MATRIX):
    return scipy.linalg.expm(a)


def check_eigh(a=MATRIX):
    return scipy.linalg.eigh(a)


def check_gemm(a=MATRIX, b=MATRIX):
    return scipy.linalg.blas.dgemm(1.0, a, b)


def check_axpy(x=VECTOR, y=VECTOR):
    return scipy.linalg.blas.daxpy(x, y)


def check_fft(a=MATRIX):
    return scipy.fft.fft2(a, workers=2)


def check_dct(a=VECTOR):
    return scipy.fft.dct(a, overwrite_x=True)


def check_gaussian(a=MATRIX, output=MATRIX):
    return scipy.ndimage.gaussian_filter(a, 1.0, output=output)


def check_label(a=MATRIX):
    return scipy.ndimage.label(a > 2)


def check_zoom(a=MATRIX):
    return scipy.ndimage.zoom(a, 2)


def check_lfilter(a=VECTOR):
    return scipy.signal.lfilter([0.5, 0.5], [1.0, 0.1], a)


def check_convolve(a=VECTOR, b=VECTOR):
    return scipy.signal.fftconvolve(a, b)


def check_peaks(a=VECTOR):
    return scipy.signal.find_peaks(a, height=0)


def check_erf(a=VECTOR, out=VECTOR):
    return scipy.special.erf(a, out=out)


def check_distances(points=POINTS):
    return scipy.spatial.distance.cdist(points, points)


def check_tree(points=POINTS):
    return scipy.spatial.KDTree(points).data


def check_tree_query(points=POINTS):
    return scipy.spatial.KDTree(points).query([0.2, 0.2], workers=2)


def check_rotation(a=VECTOR):
    return scipy.spatial.transform.Rotation.from_quat(a[:4]).as_matrix


def check_sparse(a=MATRIX):
    return scipy.sparse.csr_array(a).toarray


def check_spline(y=VECTOR):
    return scipy.interpolate.CubicSpline(np.arange(len(y)), y).c


def check_assignment(costs=MATRIX):
    return scipy.optimize.linear_sum_assignment(costs)


def check_ranks(a=VECTOR):
    return scipy.stats.rankdata(a)
