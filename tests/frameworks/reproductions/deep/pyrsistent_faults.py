import sys

from pyrsistent import _transformations, pvector
from showing import replace_twice


def module_is_kept():
    before = sys.getrefcount(_transformations)
    pvector([1]).transform([0], 2)
    return sys.getrefcount(_transformations) > before


def replaced_item_sets_its_index():
    evolver = pvector([0]).evolver()
    replace_twice(lambda value: evolver.set(0, value))
