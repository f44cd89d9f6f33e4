"""The objects that a target asks for blobs. `lend` is native code, as are its capsules."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

Lend = Callable[[int], Any]

_VERSIONED = 1
_COPY = 2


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
