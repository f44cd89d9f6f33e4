import mpi4py
import numpy as np

# Buffers need no communicator, so nothing listens on a socket.
mpi4py.rc.initialize = False
from mpi4py import MPI  # noqa: E402


def check_buffer(a=np.ones(8)):
    return MPI.buffer(a)


def check_slice(a=np.ones(8)):
    return MPI.buffer.frombuffer(a)[8:]


def check_read_only(a=np.ones(8)):
    return MPI.buffer(a).toreadonly()


def check_cast(a=np.ones(8)):
    return MPI.buffer(a).cast("B")


def check_allocate():
    return memoryview(MPI.buffer.allocate(64, True))
