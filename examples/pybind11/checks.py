import images
import numpy as np


def check_blend(a=np.ones((8, 8), "f4"), b=np.ones((8, 8), "f4")):
    return images.blend(a, b, alpha=0.25)


def check_first_row(image=np.ones((8, 8), "f4")):
    return images.first_row(image)
