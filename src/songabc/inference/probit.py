"""The probit of the prior's quantiles: a scale on which the prior is standard normal and has no bounds.

SciPy is imported on use, since most jobs never come here.
"""

import numpy as np

from songabc.arrays import Floats


def to_probit(quantiles: Floats) -> Floats:
    from scipy.special import ndtri

    return np.asarray(ndtri(quantiles))


def from_probit(points: Floats) -> Floats:
    from scipy.special import ndtr

    return np.asarray(np.clip(ndtr(points), np.finfo(float).tiny, 1 - np.finfo(float).epsneg))
