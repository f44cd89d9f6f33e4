"""A Python tensor library with one fault, or one correct quirk, chosen by $PLANTED."""

import collections
import ctypes
import os
import threading
import time
from ctypes import c_char_p, c_int, c_int64, c_void_p, py_object

__version__ = "1.0"
PLANTED = os.environ.get("PLANTED", "")
_library = ctypes.PyDLL(os.environ["PLANTED_LIBRARY"])


def _native(name, result, *arguments):
    function = getattr(_library, f"planted_{name}")
    function.restype, function.argtypes = result, arguments
    return function


_import = _native("import", py_object, py_object)
_export = _native("export", py_object, py_object, py_object, c_int)
_make = _native("make", py_object, c_int64)
_view = _native("view", py_object, py_object)
_copy = _native("copy", py_object, py_object)
_unsqueeze = _native("unsqueeze", None, py_object)
_make_writable = _native("make_writable", None, py_object)
_address = _native("address", c_void_p, py_object)

_kept = []
_last_few = collections.deque(maxlen=3)


_pointer_in = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _has_null_context(capsule):
    name, offset = (b"dltensor_versioned", 8) if "versioned" in repr(capsule) else (b"dltensor", 48)
    return not c_void_p.from_address(_pointer_in(capsule, name) + offset).value


def _flagged_as_copy(capsule):
    if "dltensor_versioned" in repr(capsule):
        c_int64.from_address(_pointer_in(capsule, b"dltensor_versioned") + 24).value |= 2
    return capsule


class Temporary:
    """Stands for a native object that only a finalizer frees."""

    live = 0

    def __init__(self):
        Temporary.live += 1
        self.cycle = self

    def __del__(self):
        Temporary.live -= 1


class Tensor:
    def __init__(self, handle, is_own=False):
        self.handle = handle
        # A kept owner of lent memory would be a missed release, so its faults spare imports.
        self.fault = PLANTED if is_own else ""
        if PLANTED == "releases-at-collection":
            self.cycle = self

    def __getitem__(self, index):
        return Tensor(_view(self.handle))

    def __dlpack_device__(self):
        return (1, 0)

    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        if max_version and PLANTED == "rejects-max-version":
            raise TypeError("unexpected keyword argument 'max_version'")
        if self.fault == "owner-leak" or (self.fault == "owner-leak-refused" and stream):
            _kept.append(self)
        if stream or dl_device not in (None, (1, 0)):
            raise BufferError("only the CPU, without a stream")
        if PLANTED == "warms-up" and len(_kept) < 50:
            _kept.append(bytearray(100 if _kept else 4_300_000))
        if copy and PLANTED != "protocol-export-aliases":
            return _flagged_as_copy(Tensor(_copy(self.handle)).__dlpack__(max_version=max_version))
        versioned = bool(max_version and max_version[0] >= 1) and PLANTED != "answers-legacy"
        owner = None if PLANTED in ("holds-storage", "dangling-export") else self
        versioned = versioned or PLANTED == "protocol-always-versioned"
        if PLANTED == "protocol-same-capsule":
            if not hasattr(self, "capsule"):
                self.capsule = _export(self.handle, None, versioned)
            return self.capsule
        return _export(self.handle, owner, versioned)

    def address(self):
        return _address(self.handle)

    def unsqueeze(self):
        _unsqueeze(self.handle)

    def inspect(self):
        if PLANTED == "deferred-release":
            Temporary()


Tensor.__dlpack_c_exchange_api__ = _native("set_up", py_object, c_char_p, py_object)(
    PLANTED.encode(), Tensor
)


def _capsule_of(source):
    if not hasattr(source, "__dlpack__"):
        return source
    if PLANTED == "owner-leak-source":
        _kept.append(source)
    try:
        return source.__dlpack__(max_version=(1, 3))
    except TypeError:
        return source.__dlpack__()


def from_dlpack(source, *, copy=None):
    if copy is False and PLANTED == "copies":
        raise BufferError("it always copies")
    if copy and PLANTED == "early-release":
        raise BufferError("copying what has been released would be a second fault")
    capsule = _capsule_of(source)
    is_skipped = PLANTED == "missed-release-null-context" and _has_null_context(capsule)
    handle = _import(capsule)
    if is_skipped:
        _kept.append(handle)
    if PLANTED == "protocol-read-only":
        _make_writable(handle)
    if PLANTED == "missed-release-bounded":
        _last_few.append(handle)
    if PLANTED == "releases-after-200ms":
        _late.append((time.monotonic() + 0.2, handle))
    return Tensor(_copy(handle) if copy and PLANTED != "protocol-import-aliases" else handle)


def make():
    return Tensor(_make(64), is_own=True)


def _release_late():
    while True:
        time.sleep(0.01)
        while _late and _late[0][0] < time.monotonic():
            _late.popleft()


def _log_for_ever():
    while True:
        time.sleep(0.0001)
        _kept.append(object())


_late = collections.deque()
_background = {"releases-after-200ms": _release_late, "logs-in-background": _log_for_ever}
if PLANTED in _background:
    threading.Thread(target=_background[PLANTED], daemon=True).start()
