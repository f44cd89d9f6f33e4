import itertools

import numpy as np
from showing import fail, keeps, leaks, repeat, special


def default_dtype():
    return keeps(np.dtype(float), lambda: np.zeros(3, None))


def hash_of_a_name_raises():
    answers = itertools.cycle([1, 0])
    name = special("a", __hash__=lambda _: next(answers) or fail())
    return leaks(lambda: np.dtype([(name, "i4")]))


def name_empties_the_fields():
    fields = []
    fields += [(special("a", __hash__=lambda _: fields.clear() or 1), "i4"), ("b", "i4")]
    np.dtype(fields)


def array_wrap_raises():
    class Operand:
        def __array__(self, dtype=None, copy=None):
            return np.ones(3)

        __array_wrap__ = property(fail)

    repeat(lambda: np.not_equal(Operand(), np.ones(3)))
