"""Importance weights, and summaries of weighted samples."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from songabc.arrays import Floats, Integers, Records


def normalise(log_weights: Floats) -> Floats:
    """Over the last axis."""
    weights = np.exp(log_weights - log_weights.max(axis=-1, keepdims=True, initial=-np.inf))
    return weights / weights.sum(axis=-1, keepdims=True)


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


def log_sum_exp(terms: Floats, xp: Any = np) -> Floats:
    """Over the last axis, in NumPy or JAX. SciPy's costs more to call than a cheap simulation does."""
    largest = terms.max(axis=-1, keepdims=True)
    return xp.log(xp.exp(terms - largest).sum(axis=-1)) + largest[..., 0]


def log_weights(attempts: Records, *, after_gate: bool = True) -> Floats:
    """prior / (proposal x the chances with which the attempt was allowed to go on), whichever its ending."""
    chance = attempts["screen_chance"] * (attempts["gate_chance"] if after_gate else 1)
    return -attempts["log_proposal"] - np.log(chance)


def ending_weights(attempts: Records) -> Floats:
    """What pays for having favoured an accepted ending."""
    return attempts["ending_weight"] if "ending_weight" in (attempts.dtype.names or ()) else np.ones(len(attempts))


def particle_weights(particles: Records) -> Floats:
    return normalise(log_weights(particles) + np.log(ending_weights(particles)))


def truncated(weights: Floats) -> Floats:
    """So that none exceeds 1 over the root of their number (Ionides 2008), and no particle carries a result."""
    limit = 1 / np.sqrt(len(weights))
    if weights.max() <= limit:
        return weights
    ordered = np.sort(weights[weights > 0])
    # For each number of the largest that might be cut, the level at which they would then have their limit.
    shares_left = 1 - limit * np.arange(len(ordered))[::-1]
    levels = limit * np.cumsum(ordered) / np.maximum(shares_left, 1e-300)
    bounded = np.minimum(weights, levels[np.flatnonzero(levels >= ordered)[-1]])
    return np.asarray(bounded / bounded.sum())


def quantile_errors(values: Floats, weights: Floats, levels: ArrayLike) -> Floats:
    """The Monte Carlo standard errors of `weighted_quantile`."""
    levels = np.asarray(levels)
    reach = 2 * np.sqrt(levels * (1 - levels) / effective_sample_size(weights))
    lower, upper = (weighted_quantile(values, weights, np.clip(levels + step, 0, 1)) for step in (-reach, reach))
    return np.asarray(upper - lower) / 4


def pareto_k(weights: Floats) -> float:
    """The shape of the weights' tail. Above 0.7, a few particles decide the result. 0 if they have no tail."""
    from scipy.stats import genpareto

    largest = np.sort(weights)[-int(min(len(weights) / 5, 3 * np.sqrt(len(weights)))) - 1 :]
    if len(np.unique(largest)) < 10 or largest[-1] < 3 * weights.mean():
        return 0.0
    excesses = largest[largest > largest[0]] - largest[0]
    return float(genpareto.fit(excesses / excesses.mean(), floc=0)[0])
