import numpy as np
import signals


def check_samples(signal=np.ones(8)):
    return signals.Recording(signal).samples()
