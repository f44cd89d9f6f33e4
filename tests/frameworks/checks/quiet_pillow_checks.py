"""Correct calls of Pillow, whose formats load at their first use."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps

GREY = np.arange(64, dtype="u1").reshape(8, 8)
COLOUR = np.full((8, 8, 3), 100, "u1")


def check_fromarray(pixels=GREY):
    return Image.fromarray(pixels)


def check_frombuffer(data=bytes(64)):
    return Image.frombuffer("L", (8, 8), data, "raw", "L", 0, 1)


def check_bytes_later(pixels=GREY):
    return Image.fromarray(pixels).tobytes


def check_asarray(pixels=COLOUR):
    return np.asarray(Image.fromarray(pixels))


def check_resize(pixels=COLOUR):
    return Image.fromarray(pixels).resize((4, 4))


def check_rotate(pixels=GREY):
    return Image.fromarray(pixels).rotate(30)


def check_convert(pixels=COLOUR):
    return Image.fromarray(pixels).convert("L")


def check_split(pixels=COLOUR):
    return Image.fromarray(pixels).split()


def check_blur(pixels=GREY):
    return Image.fromarray(pixels).filter(ImageFilter.GaussianBlur(1))


def check_blend(a=GREY, b=GREY):
    return Image.blend(Image.fromarray(a), Image.fromarray(b), 0.5)


def check_equalize(pixels=GREY):
    return ImageOps.equalize(Image.fromarray(pixels))


def check_draw(pixels=GREY):
    image = Image.fromarray(pixels)
    ImageDraw.Draw(image).line((0, 0, 7, 7), fill=9)
    return image


def check_png(pixels=COLOUR):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return Image.open(file).copy()
