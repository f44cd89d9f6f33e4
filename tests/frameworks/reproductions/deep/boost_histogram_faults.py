import boost_histogram as bh
import numpy as np
from showing import keeps


def axis_of_another_type():
    bh.Histogram(bh.axis.Regular(1, 0, 1))._hist.axis(object())


def fewer_samples_than_values():
    histogram = bh.Histogram(bh.axis.Regular(5, 0, 5), storage=bh.storage.MultiCell(1))
    histogram.fill([0.5, 1.5], weight=np.empty((0, 1)))


def metaclass_is_kept():
    base = bh._core.storage.int64
    return keeps(type(base), lambda: type(base)("Subclass", (base,), {}))
