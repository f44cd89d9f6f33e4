"""NumPy arrays and PyTorch tensors as examples."""

from __future__ import annotations

import abc
import functools
import math
import sys
import warnings
from typing import Any, NamedTuple

from lifetime_check._checks.example import CannotLend, Shape, Variant, check_size, other_shapes

_OTHER_WIDTHS = {"float32": "float64", "int32": "int64", "complex64": "complex128"}


class Form(NamedTuple):
    shape: Shape
    # In bytes.
    strides: Shape
    dtype: Any
    item_size: int
    is_writable: bool

    def reach(self, sign: int) -> int:
        """How far its elements lie before or behind the first."""
        steps = (stride * (extent - 1) * sign for extent, stride in zip(self.shape, self.strides))
        return sum(step for step in steps if step > 0) if math.prod(self.shape) else 0

    def size(self) -> int:
        return self.reach(-1) + self.reach(1) + self.item_size


def _strides(shape: Shape, step: int) -> Shape:
    extents = [max(extent, 1) for extent in shape]
    return tuple(step * math.prod(extents[axis + 1 :]) for axis in range(len(shape)))


def _other_dtypes(name: str) -> dict[str, str]:
    kind = name.rstrip("0123456789").lstrip("u").replace("bfloat", "float")
    if kind not in ("bool", "int", "float", "complex"):
        return {}
    usual = {"bool": "uint8", "int": "int32", "float": "float32", "complex": "complex64"}[kind]
    others = {
        "other-dtype": _OTHER_WIDTHS.get(name, usual),
        "other-kind": "int32" if kind == "float" else "float64",
    }
    return others if kind == "complex" else {**others, "complex": "complex128"}


class DenseExample(abc.ABC):
    def __init__(self, form: Form, dtype_name: str) -> None:
        check_size(form.size())
        self._form = form
        self._dtypes = _other_dtypes(dtype_name)
        self._shapes = other_shapes(form.shape, form.item_size)

    @abc.abstractmethod
    def _dtype(self, name: str) -> tuple[Any, int]:
        """The library's dtype, and its size."""

    @abc.abstractmethod
    def _wrap(self, form: Form, memory: Any) -> Any: ...

    @abc.abstractmethod
    def _fill(self, memory: bytearray, form: Form, change: str) -> None:
        """Writes the example's values, repeated or cut to the shape."""

    def changes(self) -> list[str]:
        shape = self._form.shape
        is_row_major = self._form.strides == _strides(shape, self._form.item_size)
        applies = {
            "not-contiguous": math.prod(shape) > 1,
            "column-major": is_row_major and sum(extent > 1 for extent in shape) > 1,
            "other-values": bool(self._dtypes) and math.prod(shape) > 0,
        }
        return [*self._shapes, *self._dtypes, *filter(applies.get, applies)]

    def form_for(self, change: str) -> Form:
        form = self._form
        if change in self._dtypes:
            dtype, item_size = self._dtype(self._dtypes[change])
            form = form._replace(dtype=dtype, item_size=item_size)
        shape = self._shapes.get(change, form.shape)
        if change == "column-major":
            return form._replace(strides=_strides(shape[::-1], form.item_size)[::-1])
        if change in (*self._shapes, *self._dtypes, "not-contiguous"):
            step = form.item_size * (2 if change == "not-contiguous" else 1)
            return form._replace(shape=shape, strides=_strides(shape, step))
        return form._replace(is_writable=form.is_writable and change != "read-only")

    def variant(self, change: str) -> Variant:
        form = self.form_for(change)
        memory = bytearray(form.size())
        with warnings.catch_warnings():
            # A conversion may lose values.
            warnings.simplefilter("ignore")
            self._fill(memory, form._replace(is_writable=True), change)
        return Variant(bytes(memory), functools.partial(self._wrap, form))


class NumpyExample(DenseExample):
    def __init__(self, array: Any) -> None:
        self._numpy, self._array = sys.modules["numpy"], array
        if type(array) is not self._numpy.ndarray:
            name = type(array).__name__
            raise CannotLend(f"it is a {name}; give a plain array, and convert it in the check")
        if array.dtype.hasobject:
            raise CannotLend("its elements are objects; make it inside the check instead")
        form = Form(array.shape, array.strides, array.dtype, array.itemsize, array.flags.writeable)
        super().__init__(form, array.dtype.name)
        self._ndarray = type(array)
        self._offset = form.reach(-1)
        if self._dtypes:
            self._dtypes["text"] = "U2"

    def changes(self) -> list[str]:
        return super().changes() + ["read-only"] * self._form.is_writable

    def _dtype(self, name: str) -> tuple[Any, int]:
        dtype = self._numpy.dtype(name)
        return dtype, dtype.itemsize

    def _wrap(self, form: Form, memory: Any) -> Any:
        shape, strides, dtype, _, is_writable = form
        array = self._ndarray(shape, dtype, memory, self._offset and form.reach(-1), strides)
        if not is_writable:
            array.flags.writeable = False
        return array

    def _fill(self, memory: bytearray, form: Form, change: str) -> None:
        values = self._numpy.resize(self._array, math.prod(form.shape)).reshape(form.shape)
        if change == "other-values":
            turned = self._numpy.flip(values)
            is_same = (turned == values).all()
            values = (~values if values.dtype == bool else values + 1) if is_same else turned
        self._wrap(form, memory)[...] = "x" if change == "text" else values


class TorchExample(DenseExample):
    def __init__(self, tensor: Any) -> None:
        torch = self._torch = sys.modules["torch"]
        self._tensor = tensor
        if tensor.device.type != "cpu":
            raise CannotLend("it is not in CPU memory; give a CPU tensor, and move it in the check")
        is_plain = type(tensor) in (torch.Tensor, torch.nn.Parameter)
        if (
            not is_plain
            or tensor.layout != torch.strided
            or tensor.is_quantized
            or tensor.is_nested
        ):
            raise CannotLend("it is no plain dense tensor; give one, and convert it in the check")
        size = tensor.element_size()
        strides = tuple(size * stride for stride in tensor.stride())
        form = Form(tuple(tensor.shape), strides, tensor.dtype, size, True)
        super().__init__(form, str(tensor.dtype).removeprefix("torch."))

    def _dtype(self, name: str) -> tuple[Any, int]:
        dtype = getattr(self._torch, name)
        return dtype, self._torch.empty(0, dtype=dtype).element_size()

    def _over(self, memory: Any, form: Form) -> Any:
        strides = [stride // form.item_size for stride in form.strides]
        flat = self._torch.frombuffer(memory, dtype=form.dtype)
        return flat.as_strided(form.shape, strides).detach()

    def _wrap(self, form: Form, memory: Any) -> Any:
        tensor = self._over(memory, form)
        has_gradients = form.dtype.is_floating_point or form.dtype.is_complex
        requires_grad = self._tensor.requires_grad and has_gradients
        if type(self._tensor) is self._torch.nn.Parameter:
            return self._torch.nn.Parameter(tensor, requires_grad)
        return tensor.requires_grad_() if requires_grad else tensor

    def _fill(self, memory: bytearray, form: Form, change: str) -> None:
        flat, count = self._tensor.detach().flatten(), math.prod(form.shape)
        if not count or not len(flat):
            return
        values = flat.repeat(math.ceil(count / len(flat)))[:count]
        if change == "other-values":
            turned = values.flip(0)
            is_bool = values.dtype == self._torch.bool
            values = (~values if is_bool else values + 1) if turned.equal(values) else turned
        # Along an axis with a zero stride there is only one element to write.
        once = tuple(slice(None if stride else 1) for stride in form.strides)
        self._over(memory, form)[once].copy_(values.reshape(form.shape)[once])
