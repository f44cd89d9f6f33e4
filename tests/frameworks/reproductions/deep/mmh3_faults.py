import mmh3
from showing import leaks


def refused_seed():
    return leaks(lambda: mmh3.hash_from_buffer(bytearray(100), -1))
