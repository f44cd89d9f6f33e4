from PIL import Image, ImagePath
from showing import leaks, raises_system_error


def huge_coordinate_of_a_path():
    return raises_system_error(lambda: ImagePath.Path([10**30, 0]))


def second_setimage():
    image, encoder = Image.new("RGB", (100, 1)), Image._getencoder("RGB", "raw", "RGB")
    return leaks(lambda: encoder.setimage(image.im, None))


def huge_coordinate_of_a_pixel():
    return raises_system_error(lambda: Image.new("L", (1, 1)).getpixel((10**30, 0)))
