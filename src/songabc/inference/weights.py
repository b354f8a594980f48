"""Importance weights, and summaries of weighted samples."""

import numpy as np
from numpy.typing import ArrayLike

from songabc.arrays import Floats, Integers, Records


def normalise(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights - log_weights.max(initial=-np.inf))
    return weights / weights.sum()


def effective_sample_size(weights: Floats) -> float:
    """Kish's, for weights that sum to 1."""
    return float(1 / np.square(weights).sum()) if len(weights) else 0.0


def weighted_quantile(values: Floats, weights: Floats, levels: ArrayLike) -> Floats:
    """Quantiles along the first axis. Each is one of the values, so integers stay integers."""
    return np.quantile(values, np.asarray(levels), axis=0, weights=weights, method="inverted_cdf")


def weighted_moments(points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Mean (d,) and covariance (d, d) of points (n, d). The covariance is always positive definite."""
    mean = weights @ points
    centred = points - mean
    covariance = (centred * weights[:, None]).T @ centred
    return mean, covariance + np.diag(1e-9 * np.diag(covariance) + 1e-26)


def systematic_resample(weights: Floats, count: int, rng: np.random.Generator) -> Integers:
    """Indices of `count` equally weighted draws, shuffled so that any part of them is a fair sample."""
    positions = (rng.random() + np.arange(count)) / count
    indices = np.searchsorted(np.cumsum(weights), positions, side="right")
    return rng.permutation(np.minimum(indices, len(weights) - 1))


def log_sum_exp(terms: Floats) -> Floats:
    """Over the last axis. SciPy's costs more to call than a cheap simulation does."""
    largest = terms.max(axis=-1, keepdims=True)
    return np.log(np.exp(terms - largest).sum(axis=-1)) + largest[..., 0]


def log_weights(attempts: Records, *, after_gate: bool = True) -> Floats:
    """prior / (proposal x the chances with which the attempt was allowed to go on), whichever its ending."""
    chance = attempts["screen_chance"] * (attempts["gate_chance"] if after_gate else 1)
    return -attempts["log_proposal"] - np.log(chance)


def ending_weights(attempts: Records) -> Floats:
    """What pays for having favoured an accepted ending."""
    return attempts["ending_weight"] if "ending_weight" in (attempts.dtype.names or ()) else np.ones(len(attempts))
