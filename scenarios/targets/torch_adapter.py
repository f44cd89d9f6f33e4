import torch
from torch.utils import dlpack

from lifetime_check import DLPACK_CAPSULES, DLPACK_OBJECTS, Adapter, buffer_dtype


def make(shape: tuple[int, ...], dtype: str) -> torch.Tensor:
    # bits8 is PyTorch's opaque byte. No kernel fills it, so the bytes are reinterpreted.
    if dtype == "opaque8":
        return torch.ones(shape, dtype=torch.uint8).view(torch.bits8)
    return torch.ones(shape, dtype=getattr(torch, dtype))


def from_buffer(name: str) -> None:
    function = getattr(torch, name)
    adapter.imports(
        "buffer",
        lambda source: function(source, dtype=getattr(torch, buffer_dtype(source))),
        function=name,
        entry=name,
    )


def convert_module(tensor: torch.Tensor) -> None:
    """What `model.half()` does to each weight; `to`, `double` and `cuda` do the same."""
    model = torch.nn.Module()
    model._parameters["weight"] = tensor
    model.half()


# Before PyTorch 2.2, a weak reference to a storage dangles once its Python object is gone.
storages_allow_weak_references = hasattr(getattr(torch, "UntypedStorage", None), "_fix_weakref")

adapter = Adapter(
    "torch",
    torch.__version__,
    make=make,
    view=lambda tensor: tensor[...],
    address=torch.Tensor.data_ptr,
    owner=torch.Tensor.untyped_storage if storages_allow_weak_references else None,
)
adapter.imports(DLPACK_CAPSULES + DLPACK_OBJECTS, dlpack.from_dlpack, function="from_dlpack")
adapter.exports(DLPACK_OBJECTS)
adapter.exports("dlpack-legacy", dlpack.to_dlpack, function="to_dlpack")
adapter.exchange_api(torch.Tensor)
from_buffer("frombuffer")
from_buffer("asarray")
adapter.imports("ndarray", torch.from_numpy, function="from_numpy")
adapter.imports("ndarray", torch.as_tensor, function="as_tensor", entry="as_tensor")
adapter.exports("ndarray", torch.Tensor.numpy, function="numpy")
adapter.exports("ndarray", entry="array")

adapter.mutation("unsqueeze_", lambda tensor: tensor.unsqueeze_(0), written="Tensor.unsqueeze_")
adapter.mutation("module_half", convert_module, written="Module.half")
adapter.mutation("set_", lambda tensor: tensor.set_(), written="Tensor.set_")
adapter.mutation(
    "data", lambda tensor: setattr(tensor, "data", tensor.clone()), written="`tensor.data = ...`"
)
adapter.mutation(
    "resize_", lambda tensor: tensor.resize_(1 << 18), hazard=True, written="Tensor.resize_"
)
adapter.operation("numpy", torch.Tensor.numpy)
