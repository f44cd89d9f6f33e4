import gc
import weakref

import msgspec
from showing import leaks, special


def instance_in_its_class():
    kind = msgspec.defstruct("Point", ["x"])
    kind.origin, watch = kind(0), weakref.ref(kind)
    del kind
    gc.collect()
    return watch() is not None


def name_empties_the_fields():
    fields = [special("x", __hash__=lambda _: fields.clear() or 1), "y"]
    msgspec.defstruct("Point", fields)


def surrogate():
    return leaks(lambda: msgspec.Raw("\ud800"))
