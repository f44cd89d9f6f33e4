import numpy as np
import tensor_extension


def check_flatten(tensor=np.ones((8, 8), "f4")):
    return tensor_extension.flatten(tensor)


def check_zeros():
    return tensor_extension.zeros()
