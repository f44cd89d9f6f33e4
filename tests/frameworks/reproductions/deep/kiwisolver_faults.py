import kiwisolver
from showing import keeps


def type_is_kept():
    return keeps(kiwisolver.Variable, kiwisolver.Variable)


def surrogate():
    kiwisolver.Variable("\ud800")
