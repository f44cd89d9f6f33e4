import pickle

import torch
from showing import leaks


def name_of_a_librarys_file():
    return leaks(lambda: torch._C._dispatch_library("FRAGMENT", "own", "", "a" * 200, 1))


def new_alone():
    repr(torch._C.AnyType.__new__(torch._C.AnyType))


def repr_of_type_info():
    return leaks(torch.finfo(torch.float32).__repr__)


def unpickled_generator():
    pickled = pickle.dumps(torch.Generator())
    return leaks(lambda: pickle.loads(pickled))
