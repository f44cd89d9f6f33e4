"""Writes what a script lends: a DLPack struct or a buffer that is like a step's tensor."""

from __future__ import annotations

import array
import itertools
import math
import struct

from lifetime_check._emit.finding import Inexpressible, Tensor

_LARGEST = 1 << 30
_ALIGNMENT = 64
_UNSIGNED = {1: "B", 2: "H", 4: "I", 8: "Q"}
_TYPECODES = {
    "float32": "f",
    "float64": "d",
    **{f"int{8 * size}": code.lower() for size, code in _UNSIGNED.items()},
    **{f"uint{8 * size}": code for size, code in _UNSIGNED.items()},
}


def reach(tensor: Tensor) -> tuple[int, int]:
    """The bytes that the elements cover before the first one, and from it on."""
    steps = [(extent - 1) * stride for extent, stride in zip(tensor.shape, tensor.strides)]
    before = -sum(step for step in steps if step < 0) * tensor.item_size
    after = (1 + sum(step for step in steps if step > 0)) * tensor.item_size
    if min(tensor.shape, default=1) <= 0 or before + after > _LARGEST:
        return 0, _ALIGNMENT
    return before, after


def _extents(numbers: list[int]) -> str:
    return f"(c_int64 * {len(numbers)})({', '.join(map(str, numbers))})"


def lent_name(tensor: int) -> str:
    return f"lent{tensor + 1}" if tensor else "lent"


class Lending:
    """The lent memory holds 0, 1, 2 and so on, in elements of `typecode`."""

    def __init__(self, name: str, tensor: Tensor, form: str) -> None:
        self.name, self._tensor, self._dtype = name, tensor, tensor.dtype_name
        self.is_buffer, self._versioned = form == "buffer", form == "versioned"
        # Whether the deleter is Python code, which counts.
        self.is_counted = False
        self._period = 2 if self._dtype == "bool" else 100
        before, after = reach(tensor)
        # From the start of the memory to `data`.
        self._lead = -(-before // _ALIGNMENT) * _ALIGNMENT + tensor.misalignment
        size = self._lead + tensor.byte_offset + after
        raw = _UNSIGNED[math.gcd(tensor.item_size, 8)]
        straddles = (self._lead + tensor.byte_offset) % tensor.item_size != 0
        self.typecode = raw if straddles else _TYPECODES.get(self._dtype, raw)
        self._count = -(-size // struct.calcsize(self.typecode))

    def values(self) -> list[float]:
        """The first 32 elements, in row-major order."""
        tensor = self._tensor
        memory = array.array(self.typecode, (i % self._period for i in range(self._count)))
        first = 0 if self.is_buffer else self._lead + tensor.byte_offset
        axes = (range(min(extent, 32)) for extent in tensor.shape)
        offsets = (
            first + tensor.item_size * sum(i * stride for i, stride in zip(index, tensor.strides))
            for index in itertools.islice(itertools.product(*axes), 32)
        )
        return [struct.unpack_from(self.typecode, memory, offset)[0] for offset in offsets]

    def definition(self) -> str:
        return self._buffer() if self.is_buffer else self._struct()

    def first_element(self) -> str:
        return f"{self.name}.buffer_info()[0]" if self.is_buffer else f"first_element({self.name})"

    def offer(self) -> str:
        """A new capsule or memoryview of the definition."""
        name, tensor = self.name, self._tensor
        if self._versioned:
            return f'capsule_of({name}, b"dltensor_versioned")'
        if not self.is_buffer:
            return f"capsule_of({name})"
        view, letter = f"memoryview({name})", "?" if self._dtype == "bool" else self.typecode
        if len(tensor.shape) != 1:
            view += f'.cast("B").cast("{letter}", {tensor.shape})'
        elif letter != self.typecode:
            view += f'.cast("{letter}")'
        if len(tensor.shape) == 1 and tensor.strides[0] > 1:
            view += f"[::{tensor.strides[0]}]"
        return view + (".toreadonly()" if tensor.read_only else "")

    def _buffer(self) -> str:
        tensor = self._tensor
        compact = [math.prod(tensor.shape[axis + 1 :]) for axis in range(len(tensor.shape))]
        if len(tensor.shape) == 1:
            fits = tensor.strides[0] >= 1
        else:
            fits = tensor.strides == compact and 0 not in tensor.shape
        if not fits or tensor.misalignment or self._dtype not in (*_TYPECODES, "bool"):
            raise Inexpressible("the standard library has no buffer with this dtype and layout")
        count = 0 if 0 in tensor.shape else self._count
        values = f"range({count})"
        if count > self._period:
            values = f"(index % {self._period} for index in {values})"
        return f'{self.name} = array.array("{self.typecode}", {values})'

    def _struct(self) -> str:
        tensor = self._tensor
        period = ", period=2" if self._period == 2 else ""
        data = f'filled("{self.typecode}", {self._count}{period})'
        data += f" + {self._lead}" if self._lead else ""
        described = [
            f"data={None if tensor.null_data else data}",
            f"device=({tensor.device}, 0)",
            *(f"{field}={tensor.dtype[field]}" for field in ("code", "bits", "lanes")),
        ]
        layout = [
            f"ndim={len(tensor.shape)}",
            f"shape={_extents(tensor.shape)}",
            f"strides={None if tensor.null_strides else _extents(tensor.strides)}",
            *([f"byte_offset={tensor.byte_offset}"] if tensor.byte_offset else []),
        ]
        lines = [f"tensor=DLTensor({', '.join(described)},", f"{' ' * 16}{', '.join(layout)}),"]
        fields = []
        if self._versioned:
            minor = 0 if tensor.major_version != 1 else 1 if tensor.null_strides else 3
            fields.append(f"version=({tensor.major_version}, {minor})")
            fields += ["flags=1"] if tensor.read_only else []
        deleter = "Deleter(deleted.append)" if self.is_counted else "do_nothing"
        fields.append(f"deleter={'Deleter()' if tensor.null_deleter else deleter}")
        kind = "DLManagedTensorVersioned" if self._versioned else "DLManagedTensor"
        return "\n    ".join([f"{self.name} = {kind}(", *lines, ", ".join(fields) + ")"])
