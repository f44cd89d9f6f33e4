"""Faults of the libraries in the environment sharing-1. Each function imports only its own."""

import ctypes
import gc
import os
import signal
import sys
import weakref

import lending
import numpy
from lending import Lent, take

sys.modules["openvino_telemetry"] = None
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def outlives_its_array(holder_of, address_of):
    array = numpy.ones(4, "f4")
    holder, address, watched = holder_of(array), array.ctypes.data, weakref.ref(array)
    del array
    gc.collect()
    return watched() is None and address_of(holder) == address


def misreads_swapped_bytes(round_trip):
    return round_trip(numpy.arange(1, 5).astype(">f4")).ravel().tolist() != [1, 2, 3, 4]


def loses_exception(make_capsule, is_used):
    def capsule(_):
        made = make_capsule()
        if is_used:
            take(made)
        return made

    try:
        # `float` fails, and then `map` drops its argument. With no exception, the list ends.
        return list(map(float, map(capsule, [0]))) == []
    except TypeError:
        return False


def arrow_struct_in(capsule, name, release_word):
    """The struct's address and its release callback. The capsule is kept for good."""
    lending.api.Py_IncRef(ctypes.py_object(capsule))
    address = lending.api.PyCapsule_GetPointer(capsule, name)
    return address, ctypes.c_void_p.from_address(address + 8 * release_word)


def release_array_after_exit(exporter):
    address, release = arrow_struct_in(exporter.__arrow_c_array__()[1], b"arrow_array", 8)
    lending.call_after_exit(release, address)


def ort_value(array):
    from onnxruntime import OrtValue

    return OrtValue.ortvalue_from_numpy(array)


def onnxruntime_array_outlives_its_source():
    return outlives_its_array(lambda array: ort_value(array).numpy(), lambda held: held.ctypes.data)


def onnxruntime_used_capsule_loses_exception():
    return loses_exception(ort_value(numpy.ones(4)).__dlpack__, is_used=True)


def onnxruntime_ignores_byte_order():
    return misreads_swapped_bytes(lambda array: ort_value(array).numpy())


def onnxruntime_binding_ignores_byte_order():
    import onnxruntime
    from onnx import TensorProto, helper

    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in "xy")
    graph = helper.make_graph([helper.make_node("Identity", ["x"], ["y"])], "g", [x], [y])
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    session = onnxruntime.InferenceSession(model.SerializeToString())

    def round_trip(array):
        binding = session.io_binding()
        binding.bind_cpu_input("x", array)
        binding.bind_output("y")
        session.run_with_iobinding(binding)
        return binding.copy_outputs_to_cpu()[0]

    return misreads_swapped_bytes(round_trip)


def openvino_region_outlives_its_array():
    from openvino import Coordinate, Tensor

    def region(array):
        return Tensor(Tensor(array, shared_memory=True), Coordinate([0]), Coordinate([4]))

    return outlives_its_array(region, lambda tensor: tensor.data.ctypes.data)


def openvino_input_outlives_its_array():
    import openvino.opset13

    given = openvino.opset13.parameter([-1], numpy.float32)
    model = openvino.compile_model(openvino.Model([given], [given]), "CPU")

    def input_tensor(array):
        request = model.create_infer_request()
        request.infer([array], share_inputs=True)
        return request.get_input_tensor()

    return outlives_its_array(input_tensor, lambda tensor: tensor.data.ctypes.data)


def openvino_set_shape_frees_data():
    from openvino import Tensor

    tensor = Tensor(numpy.ones(lending.LARGE, "f4"))
    data = tensor.data
    tensor.set_shape([2 * lending.LARGE])
    return lending.first_value(data.ctypes.data) != 1


def openvino_ignores_byte_order(with_shape):
    from openvino import Shape, Tensor, Type

    more = (Shape([4]), Type.f32) if with_shape else (True,)
    return misreads_swapped_bytes(lambda array: Tensor(array, *more).data)


def openvino_ignores_read_only():
    from openvino import Shape, Tensor, Type

    return Tensor(numpy.frombuffer(bytes(16), "f4"), Shape([4]), Type.f32).data.flags.writeable


def warp_array(array=None):
    import warp

    warp.config.quiet = True
    return warp.array(numpy.ones(4, "f4") if array is None else array, device="cpu", copy=False)


def warp_loses_exception():
    return loses_exception(warp_array().__dlpack__, is_used=True)


def warp_keeps_its_array_on_an_exception():
    arrays = [warp_array()]
    watched = weakref.ref(arrays[0])
    loses_exception(lambda: numpy.from_dlpack(arrays.pop()), is_used=False)
    gc.collect()
    return watched() is not None


def warp_ignores_byte_offset():
    import warp

    warp.init()
    return warp.from_dlpack(Lent(byte_offset=16).capsule).numpy()[0] != 4


def warp_is_released_after_exit():
    lending.release_after_exit(warp_array().__dlpack__())


def warp_ignores_read_only():
    return warp_array(numpy.frombuffer(bytes(16), "f4")).numpy().flags.writeable


def pillow_is_released_without_the_gil():
    import pyarrow
    from PIL import Image

    capsule = Image.fromarrow(pyarrow.array(numpy.ones(4, "f4")), "F", (4, 1)).__arrow_c_array__()[
        1
    ]
    address, release = arrow_struct_in(capsule, b"arrow_array", 8)
    lending.Deleter(release.value)(address)


def opencv_misreads_overlapping_rows():
    import cv2

    rows = numpy.lib.stride_tricks.sliding_window_view(
        numpy.arange(5, dtype="f4"), 3, writeable=True
    )
    return cv2.UMat(rows).get().tolist() != rows.tolist()


def pyzmq_ends_the_export_early():
    import zmq

    def frame_of(source):
        frame = zmq.Frame(source, copy=False)
        return frame, numpy.frombuffer(frame, "u1").ctypes.data

    return lending.lets_exporter_resize(frame_of)


def pyzmq_ignores_read_only():
    import zmq

    return not memoryview(zmq.Frame(bytes(64), copy=False)).readonly


def nanoarrow_does_not_rename():
    import nanoarrow

    lent = Lent()
    held = nanoarrow.c_buffer(lent)
    return numpy.frombuffer(held, "f4").ctypes.data == lent.address and not lent.is_renamed()


def nanoarrow_refused_export_keeps_buffer():
    import nanoarrow

    source = numpy.ones(4)
    watched = weakref.ref(source)
    try:
        nanoarrow.c_array(source).view().buffer(1).__dlpack__(stream=7)
    except ValueError:
        del source
    gc.collect()
    return watched() is not None


def nanoarrow_exports_string_views():
    import nanoarrow
    import pyarrow

    words = pyarrow.array(["a string in a buffer", None], pyarrow.string_view())
    pyarrow.array(nanoarrow.c_array(words)).validate(full=True)


def nanoarrow_is_released_after_exit(export):
    import nanoarrow

    array = nanoarrow.c_array(numpy.ones(4))
    if export == "__arrow_c_array__":
        release_array_after_exit(array)
    elif export == "__dlpack__":
        lending.release_after_exit(array.view().buffer(1).__dlpack__())
    else:
        capsule = nanoarrow.c_array_stream(array).__arrow_c_stream__()
        address, release = arrow_struct_in(capsule, b"arrow_array_stream", 3)
        lending.call_after_exit(release, address)


def nanoarrow_misreads_column_major(function):
    import nanoarrow

    columns = numpy.arange(6, dtype="f4").reshape(2, 3).T
    array = nanoarrow.c_array(getattr(nanoarrow, function)(columns))
    return nanoarrow.Array(array).to_pylist() != columns.ravel().tolist()


def nanoarrow_takes_a_negative_extent():
    import nanoarrow

    nanoarrow.c_array(nanoarrow.c_buffer(Lent(shape=(-1,))))


def arro3_exports_a_sliced_stream():
    import pyarrow
    from arro3 import core

    records = pyarrow.array([{"a": {"b": number}} for number in range(6)]).slice(2)
    pyarrow.chunked_array(core.ArrayReader.from_arrow(pyarrow.chunked_array([records])))


def polars_export_keeps_objects():
    import polars
    import pyarrow

    def is_kept():
        records = numpy.zeros(4, [("field", "f4")])
        watched = weakref.ref(records)
        pyarrow.chunked_array(polars.Series(records))
        return watched

    watched = [is_kept() for _ in range(1000)]
    gc.collect()
    return all(one() is not None for one in watched)


def arro3_ignores_byte_order():
    from arro3 import core

    return misreads_swapped_bytes(lambda array: core.Array.from_numpy(array).to_numpy())


def pyzmq_frame_of_a_frame_deadlocks():
    """The thread that releases the outer frame blocks while it frees the inner one."""
    import zmq

    signal.alarm(10)
    for _ in range(200_000):
        received = zmq.Frame(b"1234", copy=True)
        inner = zmq.Frame(memoryview(received), copy=False)
        outer = zmq.Frame(memoryview(inner), copy=False)
        del outer, inner, received
