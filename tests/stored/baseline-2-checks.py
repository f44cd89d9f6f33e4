"""The checks of baseline-2-checks.toml, which has them as few.py."""

import extension
import numpy as np

VECTOR, SETTINGS, HISTORY = np.ones(4), {}, []


def check_block():
    return extension.never_freed()


def check_local():
    extension.keeps([1, 2])


def check_module():
    extension.keeps_module()


def check_history(settings=SETTINGS):
    HISTORY.append(settings)


def check_theft(a=VECTOR):
    extension.steals(a)


def check_crash(a=VECTOR):
    extension.crashes_when_empty(a)
