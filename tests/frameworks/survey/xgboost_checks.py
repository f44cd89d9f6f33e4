import numpy as np
import xgboost

ROWS = np.arange(16, dtype="f4").reshape(8, 2)
LABELS = np.arange(8, dtype="f4")
xgboost.set_config(nthread=1, verbosity=0)
MODEL = xgboost.train({"nthread": 1}, xgboost.DMatrix(ROWS, LABELS, nthread=1), 1)


def check_labels(rows=ROWS, labels=LABELS):
    return xgboost.DMatrix(rows, labels, nthread=1).get_label


def check_inplace_predict(rows=ROWS):
    return MODEL.inplace_predict(rows)


def check_predict(rows=ROWS):
    return MODEL.predict(xgboost.DMatrix(rows, nthread=1))
