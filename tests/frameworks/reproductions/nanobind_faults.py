import array
import sys

import lending
import tensor_extension


def buffer_import_leaks():
    source, calls = array.array("f", [1]), 10_000
    before = sys.getallocatedblocks()
    for _ in range(calls):
        tensor_extension.rank(source)
    return sys.getallocatedblocks() - before > calls // 2


def release_after_exit():
    lending.release_after_exit(tensor_extension.zeros())
