"""How much of a pitch error a vocalisation corrected, and how soon."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from songabc.arrays import Floats
from songabc.models.development.statistics import WINDOWS


class Correction(NamedTuple):
    target: float  # the one nearest to where it ended
    share: float  # 1 on the target, 0 where it began, and below 0 if it moved away
    half_time: float  # renditions from the switch to half the error; infinite if it never came so far


def correction(means: Floats, counts: Floats, times: Floats, targets: Sequence[float]) -> Correction:
    """From one track's bins, of which the first is its baseline."""
    baseline, end = means[0], np.average(means[WINDOWS[-1]], weights=counts[WINDOWS[-1]])
    target = min(targets, key=lambda pitch: abs(pitch - end))
    if target == baseline:
        return Correction(target, 1.0, 0.0)
    used = np.flatnonzero(counts)[1:]
    # Made to rise, so that one noisy bin does not count as the crossing.
    rising = isotonic_regression((means[used] - baseline) / (target - baseline), weights=counts[used]).x
    progress, times = np.append(0, rising), np.append(0, times[used])
    after = int(np.searchsorted(progress[1:], 0.5)) + 1
    around = slice(after - 1, after + 1)
    half_time = float(np.interp(0.5, progress[around], times[around])) if after < len(progress) else math.inf
    return Correction(target, float(1 - abs(target - end) / abs(target - baseline)), half_time)
