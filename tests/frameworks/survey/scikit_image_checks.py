import numpy as np
from skimage import filters, measure, morphology, segmentation, transform, util

IMAGE = np.arange(64.0).reshape(8, 8) / 64
MASK = IMAGE > 0.5


def check_view_as_windows(image=IMAGE):
    return util.view_as_windows(image, 3)


def check_label(mask=MASK):
    return measure.label(mask)


def check_skeletonize(mask=MASK):
    return morphology.skeletonize(mask)


def check_watershed(image=IMAGE):
    return segmentation.watershed(image, 2)


def check_rotate(image=IMAGE):
    return transform.rotate(image, 30)


def check_rank_mean(image=np.ones((8, 8), "u1")):
    return filters.rank.mean(image, np.ones((3, 3)))
