import functools
import importlib
import sys
from typing import Any

import numpy

from lifetime_check import Adapter

# Without it, importing OpenVINO reports to nobody.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
openvino = importlib.import_module("openvino")


@functools.cache
def model() -> Any:
    """Its output is its input, a vector of floats."""
    given = importlib.import_module("openvino.opset13").parameter([-1], numpy.float32)
    settings = {"INFERENCE_NUM_THREADS": 1}
    return openvino.compile_model(openvino.Model([given], [given]), "CPU", settings)


def with_shape(array: Any) -> Any:
    return openvino.Tensor(array, openvino.Shape(array.shape), openvino.Type(array.dtype))


def request_input(array: Any) -> Any:
    request = model().create_infer_request()
    request.infer([array], share_inputs=True)
    return request.get_input_tensor()


def shared_output(tensor: Any) -> Any:
    return model().create_infer_request().infer([tensor], share_outputs=True)[0]


def region(tensor: Any) -> Any:
    ends = list(tensor.shape)
    return openvino.Tensor(tensor, openvino.Coordinate([0] * len(ends)), openvino.Coordinate(ends))


adapter = Adapter(
    "openvino",
    openvino.__version__.partition("-")[0],
    make=lambda shape, dtype: openvino.Tensor(numpy.ones(shape, dtype)),
    view=region,
)
adapter.imports(
    "ndarray", lambda array: openvino.Tensor(array, shared_memory=True), function="Tensor"
)
adapter.imports("ndarray", with_shape, function="Tensor(shape)", entry="shape")
adapter.imports("ndarray", request_input, function="infer", entry="infer")
adapter.exports("ndarray", lambda tensor: tensor.data, function="data")
adapter.exports("ndarray", shared_output, function="infer", entry="infer")
adapter.mutation("set_shape", lambda tensor: tensor.set_shape([1 << 18]))
