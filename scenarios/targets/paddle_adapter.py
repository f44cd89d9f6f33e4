import paddle

from lifetime_check import DLPACK_CAPSULES, DLPACK_OBJECTS, Adapter

adapter = Adapter(
    "paddle",
    paddle.__version__,
    make=lambda shape, dtype: paddle.ones(shape, dtype),
    view=lambda tensor: tensor.detach(),
    address=lambda tensor: tensor.data_ptr(),
)
adapter.imports(DLPACK_CAPSULES + DLPACK_OBJECTS, paddle.from_dlpack, function="from_dlpack")
adapter.imports("ndarray", paddle.from_numpy, function="from_numpy")
adapter.exports(DLPACK_OBJECTS)
adapter.exports("dlpack-legacy", paddle.to_dlpack, function="to_dlpack")
adapter.exports("ndarray", lambda tensor: tensor.numpy(), function="numpy")
adapter.mutation("unsqueeze_", lambda tensor: tensor.unsqueeze_(0), written="Tensor.unsqueeze_")
adapter.mutation("set_", lambda tensor: tensor.set_(), written="Tensor.set_")
