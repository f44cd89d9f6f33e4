import av
import numpy as np

PICTURE = np.ones((8, 8, 3), "u1")


def check_shared_frame(picture=PICTURE):
    return av.VideoFrame.from_numpy_buffer(picture, "rgb24").planes[0]


def check_to_ndarray(picture=PICTURE):
    return av.VideoFrame.from_ndarray(picture, "rgb24").to_ndarray()


def check_from_dlpack(luma=np.ones((8, 8), "u1"), chroma=np.ones((4, 4, 2), "u1")):
    return av.VideoFrame.from_dlpack((luma, chroma)).planes[0]


def check_make_writable(picture=PICTURE):
    frame = av.VideoFrame.from_numpy_buffer(picture, "rgb24")
    view = memoryview(frame.planes[0])
    frame.make_writable()
    return view


def check_packet(data=np.ones(64, "u1")):
    return av.Packet(data)


def check_audio(samples=np.ones((1, 16), "i2")):
    return av.AudioFrame.from_ndarray(samples, "s16", "mono").to_ndarray()
