import tempfile

import numpy as np
import safetensors.numpy

SAVED = safetensors.numpy.save({"a": np.ones(8)})
FILE = tempfile.TemporaryFile()  # noqa: SIM115
FILE.write(SAVED)
FILE.flush()


def opened():
    return safetensors.safe_open(f"/proc/self/fd/{FILE.fileno()}", "np")


def check_save(a=np.ones((4, 4))):
    return safetensors.numpy.save({"a": a})


def check_load():
    return safetensors.numpy.load(SAVED)


def check_get_tensor():
    with opened() as file:
        return file.get_tensor("a")


def check_get_slice():
    with opened() as file:
        return file.get_slice("a")[2:6]
