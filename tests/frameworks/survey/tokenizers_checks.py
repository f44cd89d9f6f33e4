import json

import numpy as np
import tokenizers

MODEL = {"type": "WordLevel", "vocab": {"?": 0, "a": 1, "b": 2}, "unk_token": "?"}
SAVED = {"version": "1.0", "model": MODEL, "pre_tokenizer": {"type": "Whitespace"}}
TOKENIZER = tokenizers.Tokenizer.from_str(json.dumps(SAVED)).compile()


def check_ids():
    return TOKENIZER.encode("a b c").ids_dlpack


def check_mask():
    return np.from_dlpack(TOKENIZER.encode("a b c").attention_mask_dlpack)


def check_decode(ids=np.array([1, 2, 1, 0])):
    return TOKENIZER.decode(ids)
