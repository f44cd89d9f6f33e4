import brotli
from showing import keeps


def type_is_kept():
    return keeps(brotli.Compressor, brotli.Compressor)
