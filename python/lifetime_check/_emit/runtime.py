"""The helpers that scripts are made of. They are read as text, and never imported.

A script gets only the definitions that it uses, with their comments and without annotations. So
each signature fits one line, and the layout is kept tight.
"""

import array
import gc
import inspect
import itertools
import math
import os
import resource
import signal
import struct
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from ctypes import (
    CDLL,
    POINTER,
    PYFUNCTYPE,
    Structure,
    addressof,
    byref,
    c_char_p,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_uint8,
    c_uint16,
    c_uint32,
    c_uint64,
    c_void_p,
    memmove,
    memset,
    py_object,
    pythonapi,
    string_at,
)
from typing import Any

libc = CDLL(None)
Deleter = PYFUNCTYPE(None, c_void_p)
new_capsule = PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", pythonapi))
capsule_name = PYFUNCTYPE(c_char_p, py_object)(("PyCapsule_GetName", pythonapi))
capsule_pointer = PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", pythonapi))
rename_capsule = PYFUNCTYPE(c_int, py_object, c_char_p)(("PyCapsule_SetName", pythonapi))
do_nothing = Deleter(("getpid", libc))  # A native deleter, safe to call at any time.
deleted: list[int] = []  # The argument of each deleter call.
capsules: list[object] = []
watched: list[Any] = []
kept_until_exit: list[object] = []


# fmt: off
class DLTensor(Structure):
    _fields_ = (("data", c_void_p), ("device", c_int32 * 2), ("ndim", c_int32), ("code", c_uint8),
                ("bits", c_uint8), ("lanes", c_uint16), ("shape", POINTER(c_int64)),
                ("strides", POINTER(c_int64)), ("byte_offset", c_uint64))


class DLManagedTensor(Structure):
    _fields_ = (("tensor", DLTensor), ("context", c_void_p), ("deleter", Deleter))


class DLManagedTensorVersioned(Structure):
    _fields_ = (("version", c_uint32 * 2), ("context", c_void_p), ("deleter", Deleter),
                ("flags", c_uint64), ("tensor", DLTensor))
# fmt: on


def filled(typecode: str, count: int, period: int = 100) -> int:
    """The address of aligned memory that holds 0, 1, 2 and so on."""
    values = array.array(typecode, (index % period for index in range(count))).tobytes()
    allocate = PYFUNCTYPE(c_void_p, c_size_t)(("valloc", libc))
    return memmove(allocate(len(values)), values, len(values))


def capsule_of(managed: Structure, name: bytes = b"dltensor") -> Any:
    pythonapi.Py_IncRef(py_object(managed))  # The consumer may keep it as long as it likes.
    return new_capsule(addressof(managed), name, None)


def releases() -> int:
    """Counts deleter calls, and the one that a capsule's destructor makes unless it is renamed."""
    names = [capsule_name(capsule) for capsule in capsules]
    return len(deleted) + names.count(b"dltensor") + names.count(b"dltensor_versioned")


class Producer:
    def __init__(self, capsule: object, device: int = 1) -> None:
        self.capsule, self.device = capsule, device

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device, 0

    def __dlpack__(self, stream: object = None, **keywords: object) -> object:
        return self.capsule


class ProducerWithoutCopies(Producer):
    def __dlpack__(self, stream: object = None, **keywords: object) -> object:
        if keywords.get("copy"):
            raise BufferError("this producer makes no copies")
        return self.capsule


class OldProducer(Producer):
    def __dlpack__(self, stream: object = None) -> object:  # type: ignore[override]
        return self.capsule


def can_resize(memory: Any, *views: memoryview) -> bool:
    """Python allows that only when no buffer export is open."""
    try:
        for view in views:
            view.release()
        memory.append(0)
    except BufferError:
        return False
    return True


class Export:
    """A consumer's hold on a struct. Dropping it calls the deleter."""

    def __init__(self, managed: Any) -> None:
        self.managed, self.address, self.deleter = managed, addressof(managed), managed.deleter

    def __del__(self) -> None:
        if self.deleter:
            self.deleter(self.address)


def take(capsule: object) -> Export:
    managed = DLManagedTensor.from_address(capsule_pointer(capsule, b"dltensor"))
    rename_capsule(capsule, b"used_dltensor")
    return Export(managed)


def take_versioned(capsule: object) -> Export:
    if capsule_name(capsule) == b"dltensor":
        return take(capsule)
    managed = DLManagedTensorVersioned.from_address(capsule_pointer(capsule, b"dltensor_versioned"))
    rename_capsule(capsule, b"used_dltensor_versioned")
    return Export(managed)


def struct_in(capsule: object) -> Any:
    name = capsule_name(capsule)
    kind: Any = DLManagedTensor if name == b"dltensor" else DLManagedTensorVersioned
    return kind.from_address(capsule_pointer(capsule, name))


def exchange_function(tensor_type: Any, slot: int) -> Any:
    table = capsule_pointer(tensor_type.__dlpack_c_exchange_api__, b"dlpack_exchange_api")
    return PYFUNCTYPE(c_int, c_void_p, c_void_p)((c_uint64 * 7).from_address(table)[slot])


def exchange_import(tensor_type: type, capsule: object) -> Any:
    """Calls managed_tensor_to_py_object_no_sync. A failed call may release the struct or not."""
    address, calls = capsule_pointer(capsule, b"dltensor_versioned"), len(deleted)
    result: Any = py_object()
    try:
        exchange_function(tensor_type, 4)(address, byref(result))
    finally:
        if result or len(deleted) > calls:
            rename_capsule(capsule, b"used_dltensor_versioned")
    tensor = result.value
    pythonapi.Py_DecRef(result)
    return tensor


def exchange_export(tensor_type: type, tensor: object) -> Export:
    """Calls managed_tensor_from_py_object_no_sync."""
    result = POINTER(DLManagedTensorVersioned)()
    exchange_function(tensor_type, 3)(id(tensor), byref(result))
    return Export(result.contents)


def first_element(managed: Any) -> int:
    return int((managed.tensor.data or 0) + managed.tensor.byte_offset)


def address_in(export: Export) -> int:
    return first_element(export.managed)


def buffer_address(view: memoryview) -> Any:
    fields = (c_void_p * 10)()
    pythonapi.PyObject_GetBuffer(py_object(view), fields, 0x11C)  # PyBUF_FULL_RO
    pythonapi.PyBuffer_Release(fields)
    return fields[0]


def elements(managed: Any, typecode: str) -> list[float]:
    """The first 32, in row-major order."""
    tensor, size = managed.tensor, struct.calcsize(typecode)
    shape = tensor.shape[: tensor.ndim]
    strides = tensor.strides or [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    indices = itertools.islice(itertools.product(*map(range, shape)), 32)
    offsets = (sum(i * strides[axis] for axis, i in enumerate(index)) for index in indices)
    places = (first_element(managed) + n * tensor.bits * tensor.lanes // 8 for n in offsets)
    return [struct.unpack(typecode, string_at(place, size))[0] for place in places]


def release_on_thread(export: Export) -> None:
    """Calls the deleter on a native thread, which does not hold the GIL."""
    thread, deleter, export.deleter = c_void_p(), export.deleter, None
    if deleter and libc.pthread_create(byref(thread), None, deleter, c_void_p(export.address)) == 0:
        libc.pthread_join(thread, None)


def release_after_exit(export: Export, handle: Any = None) -> None:
    """Has the C library call the deleter when the interpreter has ended."""
    deleter, export.deleter = export.deleter, None
    if deleter:
        libc["__cxa_atexit"](deleter, c_void_p(export.address), c_void_p(handle))


def native_holder(export: Export) -> object:
    """An object whose death calls the deleter with no Python code in between."""
    holder = new_capsule(export.address, None, libc["__cxa_finalize"])
    release_after_exit(export, handle=id(holder))  # Or before, when this handle is finalized.
    return holder


class MallocInfo(Structure):
    _fields_ = (("numbers", c_int * 10),)


def peek(address: int, size: int) -> str:
    with open("/proc/self/mem", "rb", buffering=0) as memory:
        try:
            return os.pread(memory.fileno(), size, address).hex()
        except OSError:
            return "unmapped memory"


def drop_on_thread(box: list[object]) -> None:
    thread = threading.Thread(target=box.clear)
    thread.start()
    thread.join()


def drop_while_raising(box: list[object]) -> str:
    """Drops what is in the box as a ZeroDivisionError unwinds, and names what arrives."""
    try:
        (lambda: (box.pop(), 1 / 0))()
    except Exception as error:
        return type(error).__name__
    return "nothing"


def expect(what: str, expected: object, observed: object) -> None:
    print(f"{what}: expected {expected}, observed {observed}", flush=True)
    if observed != expected:
        os._exit(1)


def is_refused(steps: Callable[[], object]) -> bool:
    """A library may refuse a tensor, if it does so cleanly."""
    try:
        steps()
    except Exception as error:
        print(f"refused: {type(error).__name__}: {error}".splitlines()[0], flush=True)
        return True
    return False


class Refusals:
    """Lets the steps go on after a refusal, and prints the first."""

    seen = False

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> bool:
        if isinstance(error, Exception) and not Refusals.seen:
            Refusals.seen = True
            print(f"refused: {error!r}", flush=True)
        return isinstance(error, Exception)


def needed(export: Callable[[], Any]) -> Any:
    """Without this export there is nothing to compare, which is no pass."""
    try:
        return export()
    except Exception as error:
        print(f"not checked: {error!r}", flush=True)
        os._exit(2)


def heap_in_use() -> int:
    """Bytes from malloc, and at least 16 for each of Python's small blocks."""
    numbers = PYFUNCTYPE(MallocInfo)(("mallinfo", libc))().numbers
    return int(numbers[4] + numbers[7] + 16 * sys.getallocatedblocks())


def measured_rounds(count: int, gauge: Callable[[], int]) -> Iterator[None]:
    """Two rounds to warm up, and ten to measure. A cache fills, and a leak grows in each."""
    sizes, start = array.array("q", [0] * 12), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    for index in range(12):
        for _ in range(count):
            yield
            if resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > start + (1 << 20):
                expect("least growth in a round", 0, "over 1 GiB in all")
        gc.collect()
        sys._clear_type_cache()
        sizes[index] = gauge()
    growth = min(sizes[index] - sizes[index - 1] for index in range(2, 12))
    expect("least growth in a round", 0, max(growth, 0))


def virtual_size() -> int:
    with open("/proc/self/statm") as figures:
        return int(figures.read().split()[0]) * resource.getpagesize()


def default_of(function: Any, parameter: str) -> Any:
    return inspect.signature(function).parameters[parameter].default


def outcome(function: Any, arguments: dict[str, object]) -> Any:
    """What the call returns, or the exception that it raises."""
    try:
        return function(**arguments)
    except Exception as error:
        del arguments
        return error


def variable_in(error: BaseException, function: str, name: str) -> Any:
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    return next(frame.f_locals[name] for frame in frames if frame.f_code.co_name == function)


def contents(values: Any) -> object:
    if hasattr(values, "__array_interface__") and not hasattr(values, "tolist"):
        values = sys.modules["numpy"].asarray(values)
    return repr(values.tolist()) if hasattr(values, "tolist") else bytes(values)


def reuse_freed_memory() -> None:
    """Asks each allocator for many blocks, and fills them. Memory that is in use stays as it is."""
    gc.collect()
    allocate = PYFUNCTYPE(c_void_p, c_size_t)(("malloc", libc))
    for size in [*range(1, 1024), *range(1024, 8192, 16)] * 8:
        memset(allocate(size), 0xA5, size)
        kept_until_exit.extend([b"\xa5" * size, bytearray(b"\xa5" * size)])
        if "numpy" in sys.modules:
            kept_until_exit.append(sys.modules["numpy"].full(size, 0xA5, "uint8"))


def run_in_child(steps: Callable[[], object]) -> None:
    """Python's development mode notices a missing GIL. To debug, give the argument `child`."""
    if sys.argv[1:] == ["child"]:
        signal.alarm(10)  # Ends a hang.
        is_refused(steps)
    else:
        status = subprocess.call([sys.executable, "-X", "dev", __file__, "child"])
        ending = signal.Signals(-status).name if status < 0 else f"status {status}"
        expect("how the process ends", "status 0", ending.replace("SIGALRM", "a hang"))
