import lightgbm
import numpy as np

ROWS = np.arange(16, dtype="f4").reshape(8, 2)
LABELS = np.arange(8, dtype="f4")
OPTIONS = {"num_threads": 1, "verbose": -1, "min_data_in_leaf": 1, "min_data_in_bin": 1}
MODEL = lightgbm.train(OPTIONS, lightgbm.Dataset(ROWS, LABELS), 1)


def check_label_field(rows=ROWS, labels=LABELS):
    return lightgbm.Dataset(rows, labels, params=OPTIONS).construct().get_field("label")


def check_predict(rows=ROWS):
    return MODEL.predict(rows, num_threads=1)
