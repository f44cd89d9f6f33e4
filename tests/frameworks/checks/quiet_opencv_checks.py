"""Correct calls of OpenCV, on which the checker must be quiet."""

import cv2
import numpy as np

GREY = np.arange(256, dtype="u1").reshape(16, 16)
COLOUR = np.full((16, 16, 3), 100, "u1")
FLOATS = np.eye(4, dtype="f4") * 3 + 1


def check_blur(image=GREY):
    return cv2.GaussianBlur(image, (3, 3), 0)


def check_blur_into(image=GREY, dst=GREY):
    return cv2.blur(image, (3, 3), dst=dst)


def check_resize(image=COLOUR):
    return cv2.resize(image, (8, 8))


def check_grey(image=COLOUR):
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def check_threshold(image=GREY):
    return cv2.threshold(image, 100, 255, cv2.THRESH_BINARY)


def check_edges(image=GREY):
    return cv2.Canny(image, 10, 20)


def check_contours(image=GREY):
    return cv2.findContours(image, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)


def check_split(image=COLOUR):
    return cv2.split(image)


def check_weighted(a=GREY, b=GREY):
    return cv2.addWeighted(a, 0.5, b, 0.5, 0)


def check_draw(image=COLOUR):
    return cv2.rectangle(image, (1, 1), (5, 5), (0, 0, 255))


def check_encode(image=COLOUR):
    return cv2.imdecode(cv2.imencode(".png", image)[1], cv2.IMREAD_COLOR)


def check_dft(a=FLOATS):
    return cv2.dft(a)


def check_invert(a=FLOATS):
    return cv2.invert(a)


def check_equalize(image=GREY):
    return cv2.createCLAHE().apply(image)


def check_many_threads(image=np.ones((512, 512), "u1")):
    return cv2.medianBlur(cv2.pyrDown(image), 3)
