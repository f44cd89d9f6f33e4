import faiss
import numpy as np

ROWS = np.arange(16, dtype="f4").reshape(4, 4)
faiss.omp_set_num_threads(1)


def index_of(rows):
    index = faiss.IndexFlatL2(4)
    index.add(rows)
    return index


def check_search(rows=ROWS, queries=ROWS):
    return index_of(rows).search(queries, 2)


def check_range_search(queries=ROWS):
    return index_of(ROWS).range_search(queries, 100.0)


def check_reconstruct(rows=ROWS):
    return index_of(rows).reconstruct_n


def check_serialize(rows=ROWS):
    return faiss.serialize_index(index_of(rows))


def check_normalize(rows=ROWS):
    faiss.normalize_L2(rows)
