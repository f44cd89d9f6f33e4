import bitstruct.c
from showing import leaks, repeat, special


def refused_swap():
    return leaks(lambda: bitstruct.c.byteswap("3", b"data"))


def new_alone():
    repeat(bitstruct.c.CompiledFormat)


def second_init():
    compiled = bitstruct.c.CompiledFormat("u1")
    return leaks(lambda: compiled.__init__("u1"))


def refused_names_of_compile():
    return leaks(lambda: bitstruct.c.compile("u1", ("name",)))


def refused_names():
    return leaks(lambda: bitstruct.c.pack_dict("u1", ("name",), {}))


def names_are_emptied():
    names = ["name"]
    data = special(b"a", __buffer__=lambda *_: names.clear() or memoryview(b"a"))
    bitstruct.c.unpack_dict("u1", names, data)


def too_few_names():
    bitstruct.c.pack_into_dict("u1", [], bytearray(1), 0, {})


def bad_format():
    compiled = bitstruct.c.CompiledFormat("u1")
    state = {**compiled.__getstate__(), "format": None}
    repeat(lambda: compiled.__setstate__(state), 1)
    repr(compiled)
