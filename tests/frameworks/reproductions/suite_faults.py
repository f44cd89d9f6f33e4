"""What `pytest --lifetimes` and checks files find in public libraries, without the harness."""

import contextlib
import ctypes
import gc
import io
import sys

import numpy as np

CALLS = 1000


class HeapInfo(ctypes.Structure):
    _fields_ = (
        ("before", ctypes.c_size_t * 7),
        ("used", ctypes.c_size_t),
        ("after", ctypes.c_size_t * 2),
    )


def gain_of(work, read):
    """Per call, after a warm-up."""
    levels = []
    for _ in range(2):
        for _ in range(CALLS):
            work()
        gc.collect()
        levels.append(read())
    return (levels[1] - levels[0]) / CALLS


def heap_bytes():
    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = HeapInfo
    return mallinfo2().used


def numpy_keeps_the_default_dtype():
    return gain_of(lambda: np.zeros(3), lambda: sys.getrefcount(np.dtype(float))) > 0.9


def numpy_keeps_the_default_dtype_of_a_dtype_class():
    """`linspace` makes this call."""
    dtype = np.dtype(float)
    return gain_of(lambda: np.zeros(3, type(dtype)), lambda: sys.getrefcount(dtype)) > 0.9


def shapely_keeps_a_refused_curve():
    import shapely

    def read_curve():
        with contextlib.suppress(NotImplementedError):
            shapely.from_wkt("CIRCULARSTRING(1 3,2 4,3 1)")

    return gain_of(read_curve, heap_bytes) > 100


def h5py_keeps_the_dtype_of_a_ragged_attribute():
    import h5py

    with h5py.File(io.BytesIO(), "w") as file:
        ragged = np.array([np.arange(3), np.arange(4)], h5py.vlen_dtype(int))
        file.attrs["ragged"] = ragged
        return gain_of(lambda: file.attrs["ragged"], lambda: sys.getrefcount(np.dtype(int))) > 0.9


def h5py_loses_a_text_fill_value():
    import h5py

    with h5py.File(io.BytesIO(), "w") as file:
        texts = file.create_dataset("texts", (2,), h5py.string_dtype(), fillvalue=b"x" * 200)
        return gain_of(lambda: texts.fillvalue, heap_bytes) > 100


def h5py_loses_the_dtype_of_a_ragged_text_attribute():
    """`string_dtype` makes the dtype, but it is the read that keeps it."""
    import h5py

    with h5py.File(io.BytesIO(), "w") as file:
        ragged = np.empty(1, h5py.vlen_dtype(np.dtype("S1")))
        ragged[0] = np.array([b"a", b"b"])
        file.attrs["ragged"] = ragged
        made = gain_of(lambda: h5py.string_dtype("ascii", 1), sys.getallocatedblocks)
        return made < 0.1 and gain_of(lambda: file.attrs["ragged"], sys.getallocatedblocks) > 0.9


def cython_keeps_the_type_of_a_generator():
    import h5py

    def close_file():
        h5py.File(io.BytesIO(), "w").close()

    def references():
        # Each release of Cython has a type of its own.
        kinds = (kind for kind in object.__subclasses__() if "'_cython_" in repr(kind))
        return sum(sys.getrefcount(kind) for kind in kinds if kind.__name__ == "generator")

    return gain_of(close_file, references) > 0.9


def kiwisolver_keeps_the_type_of_an_instance():
    from kiwisolver import Constraint, Expression, Solver, Term, Variable

    def solve():
        Solver().addConstraint(2 * Variable() + 1 >= 0)

    return all(
        gain_of(solve, lambda kind=kind: sys.getrefcount(kind)) > 0.9
        for kind in (Variable, Term, Expression, Constraint, Solver)
    )


def cbor2_loses_a_tag_that_holds_itself():
    import cbor2

    encoded = bytes.fromhex("d81cd903e7d81d00")
    return gain_of(lambda: cbor2.loads(encoded), sys.getallocatedblocks) > 0.9


def heap_gain_of_a_refused_grid(generator, **options):
    grid = np.ones((8, 8), float)

    def construct():
        with contextlib.suppress(ValueError):
            generator(grid, grid, grid, np.zeros((2, 2), bool), **options)

    return gain_of(construct, heap_bytes)


def contourpy_loses_the_cache_of_a_refused_grid():
    import contourpy

    options = {
        "corner_mask": False,
        "line_type": contourpy.LineType.Separate,
        "fill_type": contourpy.FillType.OuterCode,
        "quad_as_tri": False,
        "z_interp": contourpy.ZInterp.Linear,
    }
    generators = (contourpy.SerialContourGenerator, contourpy.ThreadedContourGenerator)
    return all(heap_gain_of_a_refused_grid(one, **options) > 100 for one in generators)


def contourpy_mpl2005_loses_the_site_of_a_refused_grid():
    import contourpy

    return heap_gain_of_a_refused_grid(contourpy.Mpl2005ContourGenerator) > 100


def contourpy_mpl2014_loses_the_cache_of_a_refused_grid():
    import contourpy

    return heap_gain_of_a_refused_grid(contourpy.Mpl2014ContourGenerator, corner_mask=False) > 100


def pybind11_keeps_the_metaclass_of_a_subclass():
    import boost_histogram

    base = boost_histogram._core.storage.int64
    metaclass = type(base)
    return gain_of(lambda: metaclass("Sub", (base,), {}), lambda: sys.getrefcount(metaclass)) > 0.9


def orjson_keeps_the_dict_of_a_class():
    import orjson

    class Custom:
        pass

    def dump():
        orjson.dumps(Custom(), default=lambda _: None)

    (namespace,) = gc.get_referents(vars(Custom))
    return gain_of(dump, lambda: sys.getrefcount(namespace)) > 0.9


def zstandard_keeps_the_type_of_an_instance():
    import zstandard

    kinds = (zstandard.ZstdCompressor, zstandard.ZstdDecompressor)
    return all(gain_of(kind, lambda kind=kind: sys.getrefcount(kind)) > 0.9 for kind in kinds)


def zstandard_keeps_the_unread_input_of_a_reader():
    """The reader rightly holds the input after `read`. Its deallocator does not release it."""
    import zstandard

    compressor = zstandard.ZstdCompressor()
    data = b"foobar"

    def read_too_much():
        with contextlib.suppress(zstandard.ZstdError):
            compressor.stream_reader(io.BytesIO(data), size=2).read(10)

    return gain_of(read_too_much, lambda: sys.getrefcount(data)) > 0.9


def zstandard_keeps_what_is_written_to_a_closed_writer():
    import zstandard

    writer = zstandard.ZstdCompressor().stream_writer(io.BytesIO())
    writer.close()
    data = b"foobar"

    def write():
        with contextlib.suppress(ValueError):
            writer.write(data)

    return gain_of(write, lambda: sys.getrefcount(data)) > 0.9


def zstandard_loses_the_result_of_the_flush_in_close():
    import random

    import zstandard

    compressor = zstandard.ZstdCompressor()
    # `flush` gives the compressed size, which must be too large for a cached int.
    data = random.Random(0).randbytes(1000)

    def gain_of_ending(end):
        def write():
            writer = compressor.stream_writer(io.BytesIO())
            writer.write(data)
            end(writer)

        return gain_of(write, sys.getallocatedblocks)

    flushed = gain_of_ending(lambda writer: writer.flush(zstandard.FLUSH_FRAME))
    return flushed < 0.1 and gain_of_ending(lambda writer: writer.close()) > 0.9


def zstandard_loses_its_buffer_when_the_destination_raises():
    import zstandard

    frame = zstandard.compress(b"foobar")
    decompressor = zstandard.ZstdDecompressor()
    closed = io.BytesIO()
    closed.close()

    def write():
        with contextlib.suppress(ValueError):
            decompressor.stream_writer(closed, write_size=1024).write(frame)

    return gain_of(write, heap_bytes) > 1000
