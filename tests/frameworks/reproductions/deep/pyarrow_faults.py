import pyarrow as pa
from showing import keeps


def new_alone():
    repr(pa.DataType.__new__(pa.DataType))


def type_of_a_generator():
    array = pa.array(["a"])
    return keeps(type(iter(array)), lambda: list(array))
