"""The objects that a target asks for blobs. `lend` is native code, as are its capsules."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

Lend = Callable[[int], Any]

_VERSIONED = 1
_COPY = 2
# Lends nothing, and only says that `__array_interface__` was read.
_INTERFACE = 4


class OldDLPackSource:
    """A producer from before DLPack 1.0, which knows no keyword but `stream`."""

    def __init__(self, lend: Lend, device: tuple[int, int]) -> None:
        self._lend = lend
        self._device = device

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._device

    def __dlpack__(self, stream: object = None) -> Any:
        return self._lend(0)


class DLPackSource(OldDLPackSource):
    def __dlpack__(
        self,
        stream: object = None,
        *,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if dl_device is not None and tuple(dl_device) != self._device:
            raise BufferError("the tensor cannot be moved to another device")
        request = _VERSIONED if max_version is not None and max_version[0] >= 1 else 0
        return self._lend(request | _COPY if copy else request)


class RememberingSource(DLPackSource):
    """Can be made to hand out a used capsule again."""

    _last: object = None
    _repeats = False

    def __dlpack__(self, stream: object = None, **keywords: Any) -> Any:
        if not self._repeats:
            self._last = super().__dlpack__(stream, **keywords)
        return self._last

    def repeat_last(self) -> object:
        self._repeats = True
        return self._last


class ArrowSource:
    def __init__(self, lend: Lend) -> None:
        self._lend = lend

    def __arrow_c_array__(self, requested_schema: object = None) -> Any:
        return self._lend(0)


class ArrowStreamSource:
    def __init__(self, lend: Lend) -> None:
        self._lend = lend

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        return self._lend(0)


def versatile_type(buffer_source: Any) -> type:
    """Adds DLPack and `__array_interface__` to the native type that has the buffer protocol."""

    class VersatileSource(buffer_source):  # type: ignore[misc]
        __slots__ = ("__weakref__", "_dlpack", "_interface")

        def _offer(self, lend: Lend, device: tuple[int, int], interface: object) -> None:
            self._dlpack, self._interface = DLPackSource(lend, device), interface

        def __dlpack_device__(self) -> tuple[int, int]:
            return self._dlpack.__dlpack_device__()

        def __dlpack__(self, stream: object = None, **keywords: Any) -> Any:
            return self._dlpack.__dlpack__(stream, **keywords)

        @property
        def __array_interface__(self) -> object:
            if self._interface is None:
                raise AttributeError("this source refuses __array_interface__")
            self._dlpack._lend(_INTERFACE)
            return self._interface

    return VersatileSource


class _Memory:
    """The base of an array: it describes the memory, and holds what owns it."""

    __slots__ = ("__array_interface__", "__weakref__", "_owner")

    def __init__(self, interface: object, owner: object) -> None:
        self.__array_interface__, self._owner = interface, owner


def through_interface(tensor: Any) -> Any:
    memory = _Memory(tensor.__array_interface__, tensor)
    return importlib.import_module("numpy").asarray(memory)


class Arrays:
    """Makes NumPy arrays over lent memory."""

    def __init__(self) -> None:
        numpy = importlib.import_module("numpy")
        self._asarray = numpy.asarray
        self.highest_rank = 32 if numpy.__version__.startswith("1.") else 64

    def plain(self, interface: object, owner: object) -> Any:
        return self._asarray(_Memory(interface, owner))

    def view(self, interface: object, owner: object) -> Any:
        return self.plain(interface, owner)[...]

    def records(self, interface: object, owner: object) -> Any:
        array = self.plain(interface, owner)
        return array.view([("field", array.dtype)])
