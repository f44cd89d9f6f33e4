import numpy as np
import pyarrow as pa
from showing import keeps


def new_alone():
    repr(pa.DataType.__new__(pa.DataType))


def type_of_a_generator():
    array = pa.array(["a"])
    return keeps(type(iter(array)), lambda: list(array))


def name_of_a_missing_axis():
    pa.Tensor.from_numpy(np.zeros(2), dim_names=["x"]).dim_name(1000)
