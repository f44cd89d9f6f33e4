import gc

import orjson
from showing import keeps


def dict_of_a_class():
    kind = type("Unknown", (), {})
    (namespace,) = gc.get_referents(vars(kind))
    return keeps(namespace, lambda: orjson.dumps(kind(), default=id))
