"""A model whose input `x` is also an output, written as protobuf by hand to need no `onnx`."""


def field(number, value):
    if isinstance(value, int):
        return bytes([number << 3, value])
    return bytes([number << 3 | 2, len(value)]) + value


def four_floats(name):
    shape = field(2, field(1, field(1, 4)))
    return field(1, name) + field(2, field(1, field(1, 1) + shape))


NEGATE = field(1, b"x") + field(2, b"y") + field(4, b"Neg")
ENDS = field(11, four_floats(b"x")) + field(12, four_floats(b"x")) + field(12, four_floats(b"y"))
GRAPH = field(1, NEGATE) + field(2, b"pass-through") + ENDS
PASS_THROUGH = field(1, 8) + field(7, GRAPH) + field(8, field(2, 13))
