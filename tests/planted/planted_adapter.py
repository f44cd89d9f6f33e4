import planted

from lifetime_check import DLPACK_CAPSULES, DLPACK_OBJECTS, Adapter

adapter = Adapter(
    "planted",
    planted.__version__,
    make=lambda shape, dtype: planted.make(),
    view=lambda tensor: tensor[...],
    address=planted.Tensor.address,
    counter=lambda: planted.Temporary.live,
)
adapter.imports(DLPACK_CAPSULES + DLPACK_OBJECTS, planted.from_dlpack)
adapter.exports(DLPACK_OBJECTS)
adapter.exchange_api(planted.Tensor)
adapter.mutation("unsqueeze", planted.Tensor.unsqueeze)
adapter.operation("inspect", planted.Tensor.inspect)
