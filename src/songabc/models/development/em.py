"""Standard expectation-maximisation (eq. 6, 8 and 9), which the paper sets aside because it absorbs spare calls."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax, softmax

from songabc import checks
from songabc.arrays import Floats
from songabc.errors import SongabcError

TOLERANCE = 1e-9  # Hz
MAX_STEPS = 100_000


def em_step(pitches: Floats, targets: Floats, pitch_sd: float) -> Floats:
    """In logarithms, since a call far from every target has likelihoods that underflow, and still moves."""
    log_shares = log_softmax(-0.5 * np.square(np.subtract.outer(targets, pitches) / pitch_sd), axis=1)
    return np.asarray(targets @ softmax(log_shares, axis=0))


def standard_em(start: ArrayLike, targets: ArrayLike, pitch_sd: float) -> Floats:
    """The pitches that the steps converge to."""
    pitch_sd = checks.number_within(pitch_sd, "pitch_sd", 1e-3, 1e5)
    pitches, targets = np.asarray(start, float), np.asarray(targets, float)
    for _ in range(MAX_STEPS):
        before, pitches = pitches, em_step(pitches, targets, pitch_sd)
        if np.abs(pitches - before).max() < TOLERANCE:
            return pitches
    raise SongabcError(f"Standard EM did not settle in {MAX_STEPS:,} steps; it had reached {pitches.tolist()}.")
