import shapely
from showing import leaks


def refused_curve():
    return leaks(lambda: shapely.from_wkt("CIRCULARSTRING(1 3,2 4,3 1)"))
