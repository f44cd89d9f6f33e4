import msgspec
import numpy as np

PACKED = np.frombuffer(msgspec.msgpack.encode(bytes(16)), "u1").copy()


def check_decode_view(packed=PACKED):
    return msgspec.msgpack.decode(packed, type=memoryview)


def check_decode_raw(packed=PACKED):
    return msgspec.msgpack.decode(packed, type=msgspec.Raw)


def check_raw(packed=PACKED):
    return msgspec.Raw(packed)


def check_encode(data=memoryview(bytes(16))):
    return msgspec.msgpack.encode(data)
