import numpy as np
import zstandard

DATA = np.ones(64, "u1")
PACKED = np.frombuffer(zstandard.compress(DATA), "u1").copy()
SEGMENTS = np.array([0, 64], "u8").tobytes()
COMPRESSOR, DECOMPRESSOR = zstandard.ZstdCompressor(), zstandard.ZstdDecompressor()


def check_compress(data=DATA):
    return COMPRESSOR.compress(data)


def check_decompress(packed=PACKED):
    return DECOMPRESSOR.decompress(packed)


def check_reader(packed=PACKED):
    return zstandard.ZstdDecompressor().stream_reader(packed).read


def check_segment(data=DATA):
    return zstandard.BufferWithSegments(data, SEGMENTS)[0]


def check_compress_many(data=DATA):
    return COMPRESSOR.multi_compress_to_buffer([data])[0]
