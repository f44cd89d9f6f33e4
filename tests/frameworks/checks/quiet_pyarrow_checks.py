"""Correct calls of pyarrow, with each of its kinds as an example."""

import pyarrow as pa

NUMBERS = pa.array([1.0, 2.0, 3.0])
WORDS = pa.array(["one", None, ""])
BATCH = pa.record_batch({"number": NUMBERS, "word": WORDS})


def check_to_numpy(numbers=NUMBERS):
    return numbers.to_numpy()


def check_slice(words=WORDS):
    return words.slice(1)


def check_column(batch=BATCH):
    return batch.column("word")


def check_chunk(table=pa.table(BATCH)):
    return table.column(0).chunks


def check_buffers(numbers=pa.chunked_array([NUMBERS])):
    return numbers.combine_chunks().buffers()


def check_buffer(data=pa.py_buffer(b"0123")):
    return memoryview(data)
