import made_arrays


def check_zeros():
    return made_arrays.zeros(4)
