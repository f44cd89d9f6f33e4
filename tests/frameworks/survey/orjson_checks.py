import numpy as np
import orjson


def check_dumps(a=np.ones((4, 4))):
    return orjson.dumps(a, option=orjson.OPT_SERIALIZE_NUMPY)


def check_loads(text=memoryview(b"[1, 2, 3]")):
    return orjson.loads(text)
