import numpy as np
from showing import special


def item_empties_the_list():
    rows = []
    rows += [special([1, 2], __len__=lambda _: rows.clear() or 2), [3, 4]]
    np.asarray(rows)
