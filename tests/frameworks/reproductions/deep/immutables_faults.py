from immutables import Map
from showing import raises_system_error, special


def key_is_gone():
    source = {}
    source[special("key", __hash__=lambda _: source.clear() or 1)] = None
    return raises_system_error(lambda: Map(source))
