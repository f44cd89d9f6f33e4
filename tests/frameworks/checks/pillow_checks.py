from PIL import Image


def check_export():
    return Image.new("RGB", (64, 64)).__arrow_c_array__()
