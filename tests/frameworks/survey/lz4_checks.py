import lz4.block
import lz4.frame
import numpy as np

DATA = np.ones(64, "u1")


def check_block(data=DATA):
    return lz4.block.compress(data)


def check_block_back(packed=np.frombuffer(lz4.block.compress(DATA), "u1").copy()):
    return lz4.block.decompress(packed)


def check_frame(data=DATA):
    return lz4.frame.compress(data)


def check_frame_back(packed=np.frombuffer(lz4.frame.compress(DATA), "u1").copy()):
    return lz4.frame.decompress(packed)
