import msgpack
from showing import replace_twice


def replaced_hook():
    unpacker = msgpack.Unpacker()
    replace_twice(lambda value: unpacker.__init__(ext_hook=value))
