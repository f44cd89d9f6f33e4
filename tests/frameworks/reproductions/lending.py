"""A DLPack producer and consumer in ctypes, which share no code with the harness.

A reproduction is a function that returns whether it saw its fault, unless the fault kills it.
"""

import ctypes
from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_char_p,
    c_int,
    c_int32,
    c_int64,
    c_uint8,
    c_uint16,
    c_uint32,
    c_uint64,
    c_void_p,
    py_object,
)

api = ctypes.pythonapi
api.PyCapsule_New.restype, api.PyCapsule_New.argtypes = py_object, [c_void_p, c_char_p, c_void_p]
api.PyCapsule_GetPointer.restype = c_void_p
api.PyCapsule_GetPointer.argtypes = api.PyCapsule_SetName.argtypes = [py_object, c_char_p]
api.PyCapsule_GetName.restype, api.PyCapsule_GetName.argtypes = c_char_p, [py_object]

# Called without the GIL, as every CFUNCTYPE is.
Deleter = CFUNCTYPE(None, c_void_p)
NAMES = {False: b"dltensor", True: b"dltensor_versioned"}
USED_NAMES = {False: b"used_dltensor", True: b"used_dltensor_versioned"}
READ_ONLY, IS_COPIED = 1, 2
OPENCL, CUDA = (4, 0), (2, 0)
# So many float32 values get a mapping of their own from malloc, which free unmaps.
LARGE = 1 << 24


class Descriptor(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class Legacy(Structure):
    _fields_ = (("tensor", Descriptor), ("context", c_void_p), ("deleter", Deleter))


class Versioned(Structure):
    _fields_ = (
        ("version", c_uint32 * 2),
        ("context", c_void_p),
        ("deleter", Deleter),
        ("flags", c_uint64),
        ("tensor", Descriptor),
    )


class Lent:
    """float32 values 0, 1, 2, ... whose releases are counted. Its capsule has no destructor."""

    def __init__(self, shape=(4,), strides=(1,), major=None, **fields):
        self.releases = 0
        self.versioned = major is not None
        self.memory = ctypes.create_string_buffer(1024)
        self.address = (ctypes.addressof(self.memory) + 255) // 64 * 64
        (ctypes.c_float * 64).from_address(self.address)[:] = range(64)
        self.axes = [(c_int64 * len(shape))(*numbers) for numbers in (shape, strides)]
        self.managed = Versioned(version=(major, 0)) if self.versioned else Legacy()
        self.managed.tensor = Descriptor(self.address, (1, 0), len(shape), 2, 32, 1, *self.axes)
        self.managed.deleter = self.deleter = Deleter(self.count_release)
        for name, value in fields.items():
            setattr(self.managed.tensor if hasattr(Descriptor, name) else self.managed, name, value)
        self.capsule = api.PyCapsule_New(
            ctypes.addressof(self.managed), NAMES[self.versioned], None
        )
        # A consumer may release after its user has let go.
        api.Py_IncRef(py_object(self))

    def count_release(self, _):
        self.releases += 1

    def is_renamed(self):
        return api.PyCapsule_GetName(self.capsule) != NAMES[self.versioned]

    def is_refused_by(self, consumer):
        try:
            consumer(self.capsule)
        except Exception:
            return True
        return False

    def is_released_twice_by(self, consumer):
        # A producer's destructor releases a capsule that nobody has renamed.
        return self.is_refused_by(consumer) and self.releases == 1 and not self.is_renamed()

    def __dlpack_device__(self):
        return (1, 0)

    def __dlpack__(self, **_):
        return self.capsule


def take(capsule):
    """Consumes a capsule, and returns its struct."""
    versioned = api.PyCapsule_GetName(capsule) == NAMES[True]
    address = api.PyCapsule_GetPointer(capsule, NAMES[versioned])
    api.PyCapsule_SetName(capsule, USED_NAMES[versioned])
    return (Versioned if versioned else Legacy).from_address(address)


def first_value(address):
    """The float32 at this address; None if its page is no longer mapped."""
    with open("/proc/self/mem", "rb", buffering=0) as memory:
        memory.seek(address)
        try:
            return ctypes.c_float.from_buffer_copy(memory.read(4)).value
        except OSError:
            return None


def shares_memory(capsule, address):
    tensor = take(capsule).tensor
    return tensor.data + tensor.byte_offset == address


def exports_as_writable(holder, address):
    managed = take(holder.__dlpack__(max_version=(1, 0)))
    return managed.tensor.data == address and not managed.flags & READ_ONLY


def lets_exporter_resize(import_buffer):
    """`import_buffer(source)` returns an import of `source`, and where that points."""
    source = bytearray(64)
    _holder, address = import_buffer(source)
    assert address == ctypes.addressof(ctypes.c_char.from_buffer(source))
    try:
        source.extend(bytes(1 << 20))
    except BufferError:
        return False
    return True


def call_after_exit(function, argument):
    """Has the C library make the call when the interpreter has ended."""
    ctypes.CDLL(None)["__cxa_atexit"](function, c_void_p(argument), None)


def release_after_exit(capsule):
    managed = take(capsule)
    call_after_exit(managed.deleter, ctypes.addressof(managed))


def exchange_import(tensor_type, lent):
    """The C exchange API's import; None if it fails."""
    capsule = tensor_type.__dlpack_c_exchange_api__
    table = (c_void_p * 7).from_address(api.PyCapsule_GetPointer(capsule, b"dlpack_exchange_api"))
    function = ctypes.PYFUNCTYPE(c_int, c_void_p, POINTER(py_object))(table[4])
    result = py_object()
    try:
        function(ctypes.addressof(lent.managed), ctypes.byref(result))
    except Exception:
        return None
    return result.value
