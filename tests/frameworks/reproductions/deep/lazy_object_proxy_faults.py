from lazy_object_proxy.cext import Proxy
from showing import keeps, replace_twice


def round_is_kept():
    proxy = Proxy(float)
    return keeps(round, lambda: round(proxy))


def replaced_object():
    proxy = Proxy(list)
    replace_twice(lambda value: setattr(proxy, "__wrapped__", value))


def second_init():
    proxy = Proxy(bytearray)
    len(proxy)
    proxy.__init__(bytearray)
    len(proxy)
