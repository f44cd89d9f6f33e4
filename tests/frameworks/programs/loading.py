"""An image loader. Pillow 11.2.1 never frees an image that it has exported to Arrow."""

import collections
import functools
import io
import sys

import pyarrow
import pyarrow.compute
from PIL import Image


def encoded(number):
    image = Image.effect_noise((16, 16), 20 + number).resize((256, 256))
    file = io.BytesIO()
    image.convert("CMYK" if number % 8 == 3 else "RGB").save(file, "JPEG")
    return file.getvalue()


@functools.lru_cache(maxsize=8192)
def caption(step):
    return f"picture {step} " * 100


def mean_of(image):
    if image.mode != "CMYK":
        return image.getextrema()
    return pyarrow.compute.mean(pyarrow.array(image).flatten())


def main(steps):
    files = [encoded(number) for number in range(40)]
    latest = collections.deque(maxlen=100)
    for step in range(steps):
        image = Image.open(io.BytesIO(files[step % len(files)])).resize((224, 224))
        latest.append((caption(step), mean_of(image), image.tobytes()))


if __name__ == "__main__":
    main(int(sys.argv[1]))
