import numpy as np
import vectors


def check_dot(a=np.ones(8), b=np.ones(8)):
    return vectors.dot(a, b)
