import functools
import math
import os
from typing import Any

import zmq

from lifetime_check import Adapter


@functools.cache
def sockets(process: int) -> tuple[Any, Any]:
    """The two ends of a connection inside this process."""
    context = zmq.Context(io_threads=0)
    sender, receiver = context.socket(zmq.PAIR), context.socket(zmq.PAIR)
    sender.bind("inproc://lifetime-check")
    receiver.connect("inproc://lifetime-check")
    return sender, receiver


def sent(source: object, copy: bool = False) -> zmq.Frame:
    sender, receiver = sockets(os.getpid())
    sender.copy_threshold = 0
    sender.send(source, copy=copy)
    return receiver.recv(copy=False)


adapter = Adapter(
    "pyzmq",
    zmq.__version__,
    make=lambda shape, dtype: sent(b"1" * math.prod(shape), copy=True),
    # A socket belongs to one thread.
    threads=False,
)
adapter.imports("buffer", lambda source: zmq.Frame(source, copy=False), function="Frame")
adapter.imports("buffer", sent, function="send", entry="send")
adapter.exports("buffer")
adapter.exports("buffer", lambda frame: frame.buffer, function="Frame.buffer", entry="buffer")
