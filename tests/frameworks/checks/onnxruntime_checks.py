import numpy as np
import onnxruntime
from onnx_models import PASS_THROUGH

session = onnxruntime.InferenceSession(PASS_THROUGH)


def check_run(x=np.arange(4, dtype="f4")):
    return session.run(None, {"x": x})
