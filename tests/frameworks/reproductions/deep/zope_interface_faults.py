import types

from showing import keeps, leaks, special
from zope.interface._zope_interface_coptimizations import InterfaceBase, getObjectSpecification


def init_within_init():
    interface, name = InterfaceBase(), object()

    def initialise():
        interface.__init__(special("old", __del__=lambda _: interface.__init__(name)))
        interface.__init__()

    return keeps(name, initialise)


def provides_of_another_type():
    return leaks(lambda: getObjectSpecification(types.SimpleNamespace(__provides__=object())))
