import mmap

import lending
import mpi4py

mpi4py.rc.initialize = False


class Source(mmap.mmap):
    """It refuses a writable buffer, and counts the ones that are out."""

    def __dlpack_device__(self):
        return (1, 0)

    def __dlpack__(self, **_):
        return lending.Lent(major=1).capsule


def releases_what_it_never_acquired():
    from mpi4py import MPI

    source = Source(-1, 16, access=mmap.ACCESS_READ)
    MPI.buffer.frombuffer(source, readonly=False)
    with memoryview(source):
        try:
            source.close()
        except BufferError:
            return False
    return True
