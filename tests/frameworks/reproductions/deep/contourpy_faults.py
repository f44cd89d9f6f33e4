import contourpy
import numpy as np
from showing import leaks


def new_alone():
    kind = contourpy.Mpl2005ContourGenerator
    return kind.__new__(kind).chunk_count is None


def refused_grid():
    grid = np.ones((8, 8))
    mask = np.zeros((2, 2), bool)
    options = {"line_type": contourpy.LineType.Separate, "fill_type": contourpy.FillType.OuterCode}
    options |= {"corner_mask": False, "quad_as_tri": False, "z_interp": contourpy.ZInterp.Linear}
    return leaks(lambda: contourpy.SerialContourGenerator(grid, grid, grid, mask, **options))


def refused_grid_of_mpl2014():
    grid, mask = np.ones((8, 8)), np.zeros((2, 2), bool)
    return leaks(
        lambda: contourpy.Mpl2014ContourGenerator(grid, grid, grid, mask, corner_mask=False)
    )


def refused_grid_of_mpl2005():
    grid, mask = np.ones((8, 8)), np.zeros((2, 2), bool)
    return leaks(lambda: contourpy.Mpl2005ContourGenerator(grid, grid, grid, mask))
