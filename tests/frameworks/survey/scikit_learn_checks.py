import numpy as np
from sklearn import neighbors, svm, tree

POINTS = np.arange(16.0).reshape(8, 2)
LABELS = np.arange(8) % 2


def check_kd_tree(points=POINTS):
    return neighbors.KDTree(points).get_arrays


def check_tree_values(points=POINTS):
    fitted = tree.DecisionTreeClassifier().fit(points, LABELS).tree_
    return fitted.value, fitted.threshold


def check_svc(points=POINTS):
    return svm.SVC().fit(points, LABELS).support_vectors_
