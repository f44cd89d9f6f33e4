import contourpy
import numpy as np
from showing import leaks


def new_alone():
    kind = contourpy.Mpl2005ContourGenerator
    return kind.__new__(kind).chunk_count is None


def refused_grid():
    grid = np.ones((8, 8))
    mask = np.zeros((2, 2), bool)
    return leaks(
        lambda: contourpy.Mpl2014ContourGenerator(grid, grid, grid, mask, corner_mask=False)
    )
