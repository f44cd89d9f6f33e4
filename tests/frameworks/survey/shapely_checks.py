import contextlib

import numpy as np
import shapely

CORNERS = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])


def check_polygon(corners=CORNERS):
    return shapely.get_coordinates(shapely.polygons(corners))


def check_lines(corners=CORNERS, indices=np.array([0, 0, 1, 1])):
    return shapely.linestrings(corners, indices=indices)


def check_set_coordinates(corners=CORNERS):
    return shapely.set_coordinates(shapely.points(CORNERS), corners)


def check_tree(corners=CORNERS):
    return shapely.STRtree(shapely.points(corners)).query(shapely.box(0, 0, 1, 1))


def check_curve():
    with contextlib.suppress(NotImplementedError):
        shapely.from_wkt("CIRCULARSTRING(1 3,2 4,3 1)")
